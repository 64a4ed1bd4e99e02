"""Runs a libFuzzer target, with AddressSanitizer and UBSan."""

import re
import shutil
import sys
from pathlib import Path

from harness import BUILD, CLANG, FULL, LANGUAGE, ROOT, SKIP, run


def skip_unless_usual_build() -> None:
    if BUILD != ROOT / "build" or not shutil.which(CLANG):
        print(f"this needs {CLANG}, and is the same for every build")
        sys.exit(SKIP)


def fuzz(sources: list[Path], first_input: bytes, longest: int) -> None:
    """The target prints four counts at its end, and none may be zero."""
    flags = [*LANGUAGE, "-O1", "-g", f"-I{ROOT}/src"]
    flags += ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=undefined"]
    run(CLANG, *flags, *sources, ROOT / "src/util/fatal.c", "-o", "fuzz").succeeds()
    Path("corpus").mkdir()
    Path("corpus/first").write_bytes(first_input)
    runs = 500_000 if FULL else 30_000
    options = f"-runs={runs}", "-seed=1", f"-max_len={longest}", "-len_control=0"
    outcome = run("./fuzz", *options, "corpus")
    assert outcome.status == 0, outcome.err[-4000:]
    print(f"{runs} inputs: {outcome.out}", end="")
    counts = [int(count) for count in re.findall(r"\d+", outcome.out)]
    assert len(counts) == 4 and all(counts), "the inputs did not get far"
