"""mpicc -fsanitize=thread finds the races of a user's program, and no others."""

# time limit: 300

import functools
import itertools
import shutil
import sys
from pathlib import Path
from unittest import SkipTest

from harness import (
    BUILD,
    CLANG,
    FULL,
    INSTRUMENTED,
    LANGUAGE,
    MPICC,
    MPICXX,
    ROOT,
    SKIP,
    main,
    mpiexec,
    run,
)

if INSTRUMENTED:
    print("a build with a sanitizer has no separate library for users")
    sys.exit(SKIP)

LIBRARY = BUILD / "lib/tsan/libmpi_abi.so.1"
PROGRAMS = ROOT / "tests/tsan/programs"
FLAGS = "-fsanitize=thread", "-g", "-O1", "-D_GNU_SOURCE", f"-I{ROOT}/tests"
RACE = "WARNING: ThreadSanitizer: data race"
REPORTED = 66
SMALL, LARGE = 4, 50_000
MODES = "cooperative", "dedicated", "manual"
MISTAKES = (
    *("receive", "strided-receive", "persistent-receive", "matched-receive", "exchange"),
    *("send", "synchronous-send", "persistent-send"),
)
TIMINGS = (
    *("arrived-first", "before-the-copy", "another-thread-touches"),
    *("this-thread-copies", "another-thread-copies", "library-copies"),
)


@functools.cache
def built(source, *flags, **compiler):
    output = Path(f"{source.stem}-{len(list(Path().iterdir()))}").resolve()
    run(MPICC, *LANGUAGE, *FLAGS, *flags, source, "-o", output, "-lm", **compiler).succeeds()
    return output


def clang():
    if not shutil.which(CLANG):
        raise SkipTest(f"{CLANG} is not installed")
    return {"WEFT_CC": CLANG}


def loaded_by(program, **variables):
    return run("ldd", program, **variables).succeeds().out


def is_caught(ranks, *arguments, **compiler):
    outcome = mpiexec("-n", ranks, built(PROGRAMS / "early.c", **compiler), *arguments)
    assert outcome.status == REPORTED, (ranks, arguments, outcome)
    for part in RACE, "touch_buffer", "begin_request", "pending MPI request":
        assert part in outcome.err, (part, ranks, arguments, outcome)


def test_the_wrappers_choose_the_library():
    hello, cxx = ROOT / "tests/launch/programs/hello.c", ROOT / "tests/tools/programs/version.cpp"
    run(MPICC, "-fsanitize=undefined,thread", "-c", hello).succeeds()
    run(MPICC, "-fsanitize=undefined,thread", "hello.o", "-o", "hello").succeeds()
    assert str(LIBRARY) in loaded_by("hello", LD_LIBRARY_PATH=str(BUILD / "lib"))
    assert run("./hello").succeeds().out == "rank 0 of 1, sum 0\n"
    run(MPICXX, "-fsanitize=thread", cxx, "-o", "version").succeeds()
    assert str(LIBRARY) in loaded_by("version")
    assert run("./version").succeeds().out == "MPI 5.0\n"
    for flags in [], ["-fsanitize=address"], ["-fsanitize=thread", "-fno-sanitize=all"]:
        assert run(MPICC, "-showme:libdirs", *flags).succeeds().out == f"{BUILD}/lib\n"


def test_a_missing_library_is_named():
    shutil.copytree(BUILD / "bin", "partial/bin", symlinks=True)
    outcome = run("partial/bin/mpicc", "-fsanitize=thread", "hello.c")
    outcome.fails(2, "needs .*lib/tsan/libmpi_abi.so, which this build of Weft lacks")


def test_the_library_is_instrumented_and_has_no_delays():
    symbols = run("nm", LIBRARY).succeeds().out
    assert "__tsan_read8" in symbols and "weft_guard_acquire" in symbols
    assert "weft_race_window" not in symbols
    assert "__tsan" not in run("nm", BUILD / "lib/libmpi_abi.so.1").succeeds().out


def test_correct_threads_report_nothing():
    program = built(PROGRAMS / "pthreads.c")
    for ranks, mode in zip((3, 2, 1), MODES, strict=True):
        mpiexec("-n", ranks, program, WEFT_PROGRESS=mode).succeeds()
    mpiexec("-n", 2, program, WEFT_SPREAD="always", WEFT_SINGLE_COPY="off").succeeds()


def test_correct_collectives_report_nothing():
    mpiexec("-n", 3, built(ROOT / "tests/coll/threads.c"), TEST_INSTRUMENTED="1").succeeds()


def test_an_early_access_is_caught_whoever_copies():
    shapes = itertools.product((1, 2), (SMALL, LARGE))
    for mistake, timing, (ranks, count) in itertools.product(("receive", "send"), TIMINGS, shapes):
        if FULL or (ranks == 1) == (count == SMALL):
            is_caught(ranks, mistake, timing, count)


def test_every_kind_of_request_is_watched():
    for mistake, count in itertools.product(MISTAKES, (SMALL, LARGE) if FULL else (LARGE,)):
        is_caught(1, mistake, "arrived-first", count)
        mpiexec(built(PROGRAMS / "early.c"), mistake, "arrived-first", count, "late").succeeds()


def test_clang_can_use_any_build():
    mpiexec("-n", 2, built(PROGRAMS / "pthreads.c", **clang())).succeeds()
    is_caught(2, "receive", "this-thread-copies", LARGE, **clang())
    is_caught(1, "send", "arrived-first", SMALL, **clang())


def test_openmp_with_archer():
    program = built(PROGRAMS / "openmp.c", "-fopenmp", **clang())
    outcome = mpiexec("-n", 2, program)
    assert outcome.status == 0 and "ThreadSanitizer" not in outcome.err, outcome
    outcome = mpiexec("-n", 2, program, "without the barrier")
    assert outcome.status == REPORTED and "openmp.c" in outcome.err, outcome


def test_openmp_without_archer_gets_a_warning():
    outcome = run(MPICC, "-show", "-fsanitize=thread", "-fopenmp", WEFT_CC="gcc")
    outcome.fails(0, "warning: .* without Archer; install clang with LLVM's OpenMP runtime")


main()
