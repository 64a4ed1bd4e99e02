"""The tests that suit any transport, over libfabric on loopback: packets, and remote writes."""

import sys

from harness import BUILD, ROOT, SKIP, main, mpiexec, program

OVER_OFI = {"WEFT_TRANSPORTS": "ofi", "WEFT_INTERFACE": "lo"}


def test_large_messages():
    mpiexec("-n", 2, program("tests/checksum/offered.c"), **OVER_OFI).succeeds()


def test_small_and_copied_messages():
    mpiexec("-n", 2, program("tests/checksum/waiting.c"), **OVER_OFI).succeeds()


ninja_file = (ROOT if BUILD == ROOT / "build" else BUILD) / "build.ninja"
if "-DWEFT_HAS_OFI" not in ninja_file.read_text():
    print("this build has no ofi transport")
    sys.exit(SKIP)
main()
