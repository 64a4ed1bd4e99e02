"""A fault that is planted in a copy of the source makes a sanitizer build's tests fail."""

# time limit: 120

import functools
import re
import shutil
import sys
from pathlib import Path
from unittest import SkipTest

from harness import BUILD, MPICC, ROOT, SKIP, main, run

SANITIZER = re.search(r"-fsanitize=(\w+)", run(MPICC, "-showme:compile").out)
if not SANITIZER or BUILD.parent != ROOT:
    print("this needs a build with a sanitizer, at the top of the tree")
    sys.exit(SKIP)

RACE = "WARNING: ThreadSanitizer: data race"


@functools.cache
def copy_of_tree():
    """With the build, and the times of its files, so that ninja redoes only what changes."""
    tree = Path("tree").resolve()
    for name in "buildsys", "scripts", "include", "src", "tests", "examples", "bench":
        shutil.copytree(ROOT / name, tree / name, symlinks=True)
    # The programs that are already built would load the original library.
    programs = shutil.ignore_patterns("tests", "examples", "bench")
    shutil.copytree(BUILD, tree / BUILD.name, symlinks=True, ignore=programs)
    shutil.copy2(ROOT / "configure.py", tree)
    return tree


def is_caught(sanitizer, file, pattern, replacement, test, report):
    if sanitizer != SANITIZER[1]:
        raise SkipTest(f"for a build with --sanitize={sanitizer}")
    path = copy_of_tree() / "src" / file
    sound = path.read_text()
    faulty, changes = re.subn(pattern, replacement, sound)
    assert changes, f"{file} no longer has {pattern}"
    path.write_text(faulty)
    runner = copy_of_tree() / "tests/run.py"
    try:
        outcome = run(runner, "--build", copy_of_tree() / BUILD.name, "--stop", "--verbose", test)
    finally:
        path.write_text(sound)
    assert outcome.status == 1 and report in outcome.out, outcome


def is_weakened(file, operation, test):
    """Makes an atomic operation relaxed, which on x86-64 changes no instruction."""
    pattern = rf"({operation}[^;]*?)memory_order_(release|acquire|acq_rel)"
    is_caught("thread", file, pattern, r"\1memory_order_relaxed", test, RACE)


def test_a_link_published_without_release():
    is_weakened("transports/shm/ring.c", r"weak_explicit\(&mailbox->callers", "tsan/shared_memory")


def test_a_block_returned_without_release():
    operation = r"store_explicit\(&shared->blocks_left"
    is_weakened("transports/shm/ring.c", operation, "tsan/shared_memory")


def test_a_chunk_claimed_without_acquire():
    operation = r"weak_explicit\(&copy->unclaimed"
    is_weakened("transports/shm/single_copy.c", operation, "tsan/shared_memory")


def test_a_guard_revoked_without_acquire():
    is_weakened("progress/guard.c", r"load_explicit\(&owner->busy", "stress/foreign_requests")


def test_a_guard_that_lets_everyone_in():
    pattern, everyone = r"(case WEFT_GUARD_HELD:\s+return) false", r"\1 true"
    is_caught("thread", "progress/guard.c", pattern, everyone, "stress/foreign_requests", RACE)


def test_a_leak():
    report = "LeakSanitizer: detected memory leaks"
    is_caught("address", "p2p/persistent.c", r"\bfree\(self\);", "", "p2p/persistent", report)


def test_a_use_after_free():
    pattern, swapped = r"(weft_comm_release\(self->comm\);)(\s+free\(self\);)", r"\2\1"
    report = "AddressSanitizer: heap-use-after-free"
    is_caught("address", "p2p/persistent.c", pattern, swapped, "p2p/persistent", report)


def test_an_overflow():
    pattern, report = r"\.tag = tag,", "runtime error: signed integer overflow"
    overflow = ".tag = tag + (mode + 1 ? __INT_MAX__ : 0) + (peer | 1) * (peer | 1),"
    is_caught("address", "p2p/persistent.c", pattern, overflow, "p2p/persistent", report)


main()
