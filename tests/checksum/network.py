"""The tests that suit any transport, over libfabric on loopback: packets, and remote writes."""

from harness import main, mpiexec, program, skip_without

OVER_OFI = {"WEFT_TRANSPORTS": "ofi", "WEFT_INTERFACE": "lo"}


def test_large_messages():
    mpiexec("-n", 2, program("tests/checksum/offered.c"), **OVER_OFI).succeeds()


def test_small_and_copied_messages():
    mpiexec("-n", 2, program("tests/checksum/waiting.c"), **OVER_OFI).succeeds()


skip_without("ofi")
main()
