"""A fault in the example's fabric makes the suite fail, and in the part that should find it."""

import re

from harness import BUILD, FULL, ROOT, main, mpiexec, run

# This builds it, and shows that it passes with no fault.
SOUND = run(ROOT / "tests/run.py", "--build", BUILD, "conformance/example", TEST_PART="leaving")
assert SOUND.status == 0, SOUND

# The network itself sees a gap in a link, unless the packet is the first of a window.
DISORDER = "in records: a record is out of order|got records from rank 0 that do not follow"


def is_found(fault, part, complaint, **variables):
    example = BUILD / "tests/conformance/example"
    outcome = mpiexec("-n", 2, example, TEST_FAULT=fault, TEST_PART=part, **variables)
    assert outcome.status == 1 and re.search(complaint, outcome.err), outcome


def test_a_dropped_packet():
    is_found("drop", "records", DISORDER)


def test_a_doubled_packet():
    is_found("double", "records", DISORDER)


def test_two_swapped_packets():
    is_found("swap", "records", DISORDER)


def test_a_flipped_bit():
    is_found("flip", "records", "in records: a record is damaged")


def test_a_dropped_part_of_a_large_message():
    is_found("drop-data", "fetches", "in fetches: a fetch gave the wrong bytes")


def test_a_wrong_tally():
    is_found("flip-tallies", "tallies", "in tallies: a tally is wrong")


if FULL:

    def test_a_dropped_status():
        is_found("drop-status", "throttle", "in throttle: waited in vain", TEST_PATIENCE_S="5")

    def test_a_descriptor_that_wakes_nobody():
        complaint = "in waking: (a sleeper was not woken|waited in vain)"
        is_found("deaf", "waking", complaint, TEST_PATIENCE_S="5")


main()
