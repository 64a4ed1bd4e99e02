"""libFuzzer against a live manager."""

from fuzzing import fuzz, skip_unless_usual_build
from harness import ROOT, main

skip_unless_usual_build()

# A script to start from: an offer, "draining", the driver's "drained", the peer's, and no bytes.
WHOLE_LIFE = bytes([6, 1, 8, 6, 4, 9, 2, 6, 5, 9, 0, 0])


def test_no_datagram_does_harm():
    sources = [ROOT / "tests/cm/programs/fuzz_receive.c", *ROOT.glob("src/cm_udcm/*.c")]
    fuzz(sources, WHOLE_LIFE, 256)


main()
