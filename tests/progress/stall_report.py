"""WEFT_STALL_REPORT: what a rank says of its waits, and that they still end well afterwards."""

import functools
import re
from pathlib import Path

from harness import MPICC, ROOT, Job, main, mpiexec, program, run

STALLED = program("tests/progress/programs/stalled.c")
HELLO = program("tests/launch/programs/hello.c")
EARLY = {"receive", "send", "probe", "collective", "any", "general", "flush"}
PREFIX = "weft: rank 0: "
HEADING = "a wait has lasted over 0.05 s (WEFT_STALL_REPORT)"
THREAD = re.compile(r"  thread \d+ \((\w+)\) has been in (.*) for \d+\.\d s(.*)")


def parse(lines):
    """For each report, each thread's call and then its lines."""
    reports = []
    for line in lines:
        text = re.sub("0x[0-9a-f]+", "ID", line.removeprefix(PREFIX).rstrip())
        if text == HEADING:
            reports.append({})
        elif thread := THREAD.fullmatch(text):
            entry = reports[-1][thread[1]] = [thread[2] + thread[3]]
        else:
            entry.append(text.strip())
    return reports


def run_stalled(*settings, occupied=False):
    """The report that first has every thread in it."""
    for name in "last", "go", "inside":
        Path(name).unlink(missing_ok=True)
    command = "env", "WEFT_STALL_REPORT=0.05", *settings, STALLED, *["occupied"] * occupied
    with Job("-n", 2, *command) as job:
        lines, seen = [], set()
        for line in job.process.stderr:
            assert line.startswith("weft: rank "), line
            if line.startswith(PREFIX):
                lines.append(line)
            if thread := THREAD.match(line.removeprefix(PREFIX)):
                seen.add(thread[1])
            if seen >= EARLY:
                Path("last").touch()
            if "last" in seen:
                Path("go").touch()
        assert job.process.wait() == 0
    return next(report for report in parse(lines) if "last" in report)


@functools.cache
def stall(*settings):
    """On a busy machine, a thread may be off its CPU while inside a lane. Then it tries again."""
    while "not searched" in str(report := run_stalled(*settings)):
        pass
    return report


def test_every_waiting_thread_is_named_with_its_call_peer_tag_and_communicator():
    expected = {
        "receive": ["MPI_Recv, and waits for", "a receive from rank 1, tag 5, on halo"],
        "send": [
            "MPI_Send, and waits for",
            "a send of 1048576 bytes to rank 0, tag 11, on reversed",
        ],
        "probe": ["MPI_Probe, and waits for", "a probe of any rank, any tag, on reversed"],
        "collective": [
            "MPI_Allreduce, and waits for",
            "a receive from rank 1, in a collective, on unnamed communicator ID",
        ],
        "any": [
            "MPI_Waitany, and waits for one of",
            "a receive from rank 1, tag 20, on MPI_COMM_WORLD",
        ],
        "general": ["MPI_Wait, and waits for", "a generalized request"],
        "flush": ["MPI_Wait"],
        "last": [
            "MPI_Ssend, and waits for",
            "a send of 0 bytes to rank 1, tag 14, on MPI_COMM_WORLD",
        ],
    }
    for settings in (
        (),
        ("WEFT_PROGRESS=manual",),
        ("WEFT_PROGRESS=dedicated", "WEFT_SPREAD=always"),
    ):
        assert {name: lines[:2] for name, lines in stall(*settings).items()} == expected


def test_the_closest_unmatched_messages_come_first():
    for settings in (), ("WEFT_SPREAD=always",):
        assert stall(*settings)["receive"][2:] == [
            "unmatched: 8 bytes from rank 1, tag 6, on halo (the first of 2)",
            "unmatched: 4 bytes from rank 1, tag 900, on halo",
            "unmatched: 12 bytes from rank 1, tag 5, on unnamed communicator ID",
            "unmatched: 1 more, and none closer",
        ]


def test_a_long_list_of_requests_is_cut_short():
    lines = stall()["any"]
    assert sum(line.startswith("a receive") for line in lines) == 8
    assert lines[-1] == "2 more"


def test_a_report_does_not_wait_for_a_thread_that_is_stuck_inside_a_lane():
    lines = run_stalled("WEFT_PROGRESS=manual", occupied=True)["receive"]
    assert lines[-1].startswith("lanes not searched, since a thread stays inside: ")


def test_traffic_stays_in_order_while_reports_keep_entering_its_lanes():
    source = ROOT / "tests/stress/random_traffic.c"
    run(MPICC, "-D_GNU_SOURCE", f"-I{ROOT}/tests/support", source, "-o", "traffic").succeeds()
    for spread in "auto", "always":
        outcome = mpiexec("-n", 3, "./traffic", WEFT_STALL_REPORT="0.0001", WEFT_SPREAD=spread)
        complaints = [line for line in outcome.err.splitlines() if line[:10] != "weft: rank"]
        assert outcome.status == 0, complaints


def test_waits_that_end_in_time_are_not_reported():
    mpiexec("-n", 3, HELLO, WEFT_STALL_REPORT="1000").succeeds()


main()
