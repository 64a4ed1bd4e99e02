"""libFuzzer, with AddressSanitizer and UBSan, against a live manager."""

import re
import shutil
import sys
from pathlib import Path

from harness import BUILD, FULL, ROOT, SKIP, main, run

if BUILD != ROOT / "build" or not shutil.which("clang"):
    print("this needs clang, and is the same for every build")
    sys.exit(SKIP)

# A script to start from: an offer, "draining", the driver's "drained", the peer's, and no bytes.
WHOLE_LIFE = bytes([6, 1, 8, 6, 4, 9, 2, 6, 5, 9, 0, 0])


def test_no_datagram_does_harm():
    flags = ["-std=c11", "-D_GNU_SOURCE", "-O1", "-g", f"-I{ROOT}/src"]
    flags += ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=undefined"]
    sources = [ROOT / "tests/cm/programs/fuzz_receive.c", ROOT / "src/util/fatal.c"]
    run("clang", *flags, *sources, *ROOT.glob("src/cm_udcm/*.c"), "-o", "fuzz").succeeds()
    Path("corpus").mkdir()
    Path("corpus/life").write_bytes(WHOLE_LIFE)
    runs = 500_000 if FULL else 30_000
    outcome = run("./fuzz", f"-runs={runs}", "-seed=1", "-max_len=256", "-len_control=0", "corpus")
    assert outcome.status == 0, outcome.err[-4000:]
    print(f"{runs} scripts: {outcome.out}", end="")
    counts = [int(count) for count in re.findall(r"\d+", outcome.out)]
    assert len(counts) == 4 and all(counts), "the inputs did not get far"


main()
