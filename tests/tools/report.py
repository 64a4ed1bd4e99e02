"""What weft-info says of the transports, and the table of WEFT_VERBOSE."""

import os
import re
from unittest import SkipTest

from harness import FULL, WEFT_INFO, main, mpiexec, program, run

HELLO = program("tests/launch/programs/hello.c")
CPUS = sorted(os.sched_getaffinity(0))
LIBRARIES = r"file=lib(ibverbs|fabric|psm2)\.so"
OVER_TCP = {"WEFT_INTERFACE": "lo", "FI_PROVIDER": "net,tcp"}


def sections(**settings):
    """Each transport's heading and lines, in order."""
    outcome = run(WEFT_INFO, **settings)
    assert outcome.status == 0 and "\n\nWEFT_" in outcome.out, outcome
    return dict(re.findall(r"(?m)^(\w+): (.*\n(?:    .*\n)*)", outcome.out.split("\nWEFT_")[0]))


def table(*arguments, **settings):
    """The lines of each topic, and under "job" the heading."""
    outcome = mpiexec(*arguments, **settings)
    assert outcome.status == 0, outcome
    lines = [line[6:] for line in outcome.err.splitlines() if re.match(r"weft: [ \d]", line)]
    topics, topic = {"job": lines[:1]}, "job"
    for line in lines[1:]:
        assert line.startswith("  "), outcome
        topic = line[:12].strip() or topic
        topics.setdefault(topic, []).append(line[12:])
    return topics


def need_tcp():
    if "Can start" not in sections(WEFT_TRANSPORTS="ofi", **OVER_TCP)["ofi"]:
        raise SkipTest("this needs the ofi transport")


def rank_with(*variables):
    return "env", *variables, HELLO, ":"


def test_weft_info_gives_a_verdict_on_each_transport_in_order():
    shown = sections(WEFT_INTERFACE="lo")
    assert list(shown) == ["shm", "psm2", "verbs", "ofi"]
    for text in shown.values():
        assert re.search(r"\n    Can(not start: \w| start)", text), shown
    assert "up to 8192 ranks" in shown["shm"]
    assert shown["ofi"].startswith("between nodes, unless psm2 or verbs connects them\n")
    assert "Cannot start" in shown["verbs"]  # no port is called lo


def test_weft_info_follows_the_settings():
    shown = sections(WEFT_TRANSPORTS="verbs,shm")
    assert shown["verbs"].startswith("between all ranks\n")
    assert shown["shm"] == "not used, since it is not first in WEFT_TRANSPORTS\n"
    assert shown["ofi"] == "not used, since it is not in WEFT_TRANSPORTS\n"
    shown = sections(WEFT_TRANSPORTS="shm", WEFT_SINGLE_COPY="off")
    assert "two copies: WEFT_SINGLE_COPY is off" in shown["shm"]


def test_weft_info_loads_a_network_library_only_to_survey_it():
    def loads(*options, **settings):
        return re.search(LIBRARIES, run(WEFT_INFO, *options, LD_DEBUG="files", **settings).err)

    assert not loads("--version") and not loads("--markdown") and not loads(WEFT_TRANSPORTS="shm")
    is_built = "built without" not in sections(WEFT_TRANSPORTS="verbs")["verbs"]
    assert bool(loads(WEFT_TRANSPORTS="verbs")) == is_built


def test_one_node_needs_no_network():
    pinned = "taskset", "-c", CPUS[-1], HELLO
    assert table("-n", 24, *pinned, WEFT_VERBOSE="1", WEFT_TRANSPORTS="shm,verbs") == {
        "job": ["24 ranks on 1 node"],
        "shm": ["used within nodes"],
        "verbs": ["not needed"],
        "psm2": ["not in WEFT_TRANSPORTS"],
        "ofi": ["not in WEFT_TRANSPORTS"],
        "progress": ["ranks 0-23: cooperative"],
        "checksums": ["ranks 0-23: off"],
        "binding": [f"ranks 0-23: 1 CPU ({CPUS[-1]})"],
    }


def test_what_is_passed_over_has_its_reason():
    need_tcp()
    shown = table("-n", 4, HELLO, WEFT_VERBOSE="1", WEFT_NODE_SIZE="2", **OVER_TCP)
    assert shown["job"] == ["4 ranks on 2 nodes"] and shown["shm"] == ["used within nodes"]
    assert re.match(r"passed over: on rank \d \w+", shown["verbs"][0]), shown
    assert shown["ofi"][0] == "used between nodes"
    assert re.fullmatch(r"ranks 0-3: \w+ on \S+ \(127\.0\.0\.1\)", shown["ofi"][1]), shown
    shown = table("-n", 2, HELLO, WEFT_VERBOSE="1", WEFT_TRANSPORTS="ofi,shm", **OVER_TCP)
    assert shown["ofi"][0] == "used within and between nodes"
    assert shown["shm"] == ["passed over: it is not first in WEFT_TRANSPORTS"]


def test_unlike_ranks_get_rows_of_their_own_up_to_a_limit():
    ranks = [rank_with(f"WEFT_PROGRESS={mode}") for mode in ("manual", "cooperative") * 14]
    for count in range(1, 5):
        ranks.append(rank_with("WEFT_PROGRESS=dedicated", f"WEFT_PROGRESS_THREADS={count}"))
    assert table(*sum(ranks, ())[:-1], WEFT_VERBOSE="1")["progress"] == [
        "ranks 0,2,4,6,8,10,12,14,16,18,20,...: manual",
        "ranks 1,3,5,7,9,11,13,15,17,19,21,...: cooperative",
        "rank 28: dedicated, 1 thread",
        "rank 29: dedicated, 2 threads",
        "and 2 other ranks",
    ]


def test_checksums_are_shown_for_each_rank():
    shown = table(*rank_with("WEFT_CHECKSUM=1"), HELLO, WEFT_VERBOSE="1")
    assert shown["checksums"] == ["rank 0: on", "rank 1: off"]


def test_only_the_setting_of_rank_0_counts():
    assert table(*rank_with("WEFT_VERBOSE=1"), HELLO)["progress"] == ["ranks 0-1: cooperative"]
    mpiexec(HELLO, ":", *rank_with("WEFT_VERBOSE=1")[:-1]).succeeds()


if FULL:

    def test_a_rank_that_starts_only_after_rank_0_is_not_waited_for():
        late = program("tests/tools/programs/late.c")
        shown = table("-n", 2, late, WEFT_VERBOSE="1")
        assert shown["progress"] == ["rank 0: cooperative", "rank 1: not yet started"]


main()
