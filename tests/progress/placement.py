"""Where dedicated threads run: on synthetic machines, on this one, and as the settings say."""

import os
import unittest
from collections import Counter
from pathlib import Path

from harness import MPICC, MPIEXEC, ROOT, main, mpiexec, program, run

POLLERS = program("tests/progress/programs/pollers.c")
SEAT = Path("seat").resolve()
SEAT_SOURCE = ROOT / "tests/progress/programs/seat.c"
run(MPICC, "-D_GNU_SOURCE", f"-I{ROOT}/src", SEAT_SOURCE, "-o", SEAT, "-lhwloc").succeeds()

PLAIN = "package:2 core:4 pu:1"
SMT = "package:2 core:2 pu:2"
DEDICATED = {"WEFT_PROGRESS": "dedicated"}


def seats(machine, *bindings, job="0-7", pollers=1):
    lines = run(SEAT, machine, job, pollers, *bindings).succeeds().out.splitlines()
    return [[int(cpu) for cpu in line.split()] for line in lines]


def two_cpus():
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise unittest.SkipTest("needs two CPUs")
    return cpus[:2]


def placed(outcome):
    """The one CPU of each poller, by rank and then index."""
    return [int(line.split()[2]) for line in outcome.succeeds().sorted_lines]


def test_a_spare_core_nearby_comes_first():
    assert seats(PLAIN, "0", "4") == [[3], [7]]
    assert seats(PLAIN, "0-1", "4-5", pollers=2) == [[3, 2], [7, 6]]
    assert seats(SMT, "0", "4") == [[3], [7]]


def test_a_distant_spare_core_is_better_than_a_sibling():
    assert seats(SMT, "0", "2") == [[7], [5]]


def test_with_no_spare_core_a_poller_takes_the_sibling_of_its_own_rank():
    assert seats(SMT, "0", "2", "4", "6") == [[1], [3], [5], [7]]
    assert seats(SMT, "0-1", "2-3", "4-5", "6-7") == [[1], [3], [5], [7]]


def test_siblings_are_known_by_the_topology_and_not_by_their_numbers():
    machine = "package:1 core:4 pu:2(indexes=0,4,1,5,2,6,3,7)"
    assert seats(machine, "0", "1", "2", "3") == [[4], [5], [6], [7]]


def test_in_a_wide_binding_pollers_take_the_last_cores():
    assert seats(PLAIN, "0-3", "4-7", pollers=2) == [[3, 2], [7, 6]]
    assert seats(SMT, "0-7", pollers=3) == [[7, 5, 3]]


def test_a_poller_never_enters_the_binding_of_another_rank_or_leaves_the_job():
    assert seats(PLAIN, "0", "1-7") == [[0], [7]]
    assert seats(PLAIN, "0", "1", job="0-2") == [[2], [1]]


def test_ranks_that_share_their_cpus_do_not_pile_their_pollers():
    for machine in PLAIN, SMT:
        for ranks, pollers in (2, 1), (4, 1), (8, 1), (3, 2), (8, 3), (5, 7):
            rows = seats(machine, *["0-7"] * ranks, pollers=pollers)
            load = Counter(cpu for row in rows for cpu in row)
            assert max(load.values()) == -(-ranks * pollers // 8), (machine, rows)


def test_a_binding_that_the_topology_lacks_leaves_a_poller_unplaced():
    assert seats(PLAIN, "100", job="100") == [[-1]]


def test_unbound_ranks_on_this_machine_get_a_cpu_each():
    first, second = two_cpus()
    command = "taskset", "-c", f"{first},{second}", MPIEXEC, "--bind-to", "none", "-n", 2
    assert sorted(placed(run(*command, POLLERS, 1, **DEDICATED))) == [first, second]


def test_a_pinned_rank_gets_the_spare_cpu_of_its_job():
    first, second = two_cpus()
    for own, spare in (first, second), (second, first):
        command = "taskset", "-c", f"{first},{second}", MPIEXEC, "taskset", "-c", own
        assert placed(run(*command, POLLERS, 1, **DEDICATED)) == [spare]
    assert placed(run("taskset", "-c", first, POLLERS, 1, **DEDICATED)) == [first]


def machine_with_adapter(cpus, beside):
    """hwloc's XML for a package with each CPU, and an InfiniBand adapter on one of them."""

    def element(kind, index, members, inside=""):
        mask = sum(1 << cpu for cpu in members)
        words = ",".join(f"0x{mask >> shift & 0xFFFFFFFF:08x}" for shift in range(992, -1, -32))
        sets = f'cpuset="{words}" complete_cpuset="{words}" nodeset="0x1" complete_nodeset="0x1"'
        return f'<object type="{kind}" os_index="{index}" {sets}>\n{inside}</object>\n'

    adapter = '<object type="OSDev" name="mlx5_0" osdev_type="3"/>\n'
    packages = [
        element("Package", cpu, [cpu], element("PU", cpu, [cpu]) + adapter * (cpu == beside))
        for cpu in cpus
    ]
    machine = element("Machine", 0, cpus, element("NUMANode", 0, cpus) + "".join(packages))
    return f'<?xml version="1.0"?>\n<topology version="2.0">\n{machine}</topology>\n'


def test_of_equal_seats_a_poller_takes_the_one_beside_the_adapter():
    cpus = two_cpus()
    for beside in cpus:
        Path("machine.xml").write_text(machine_with_adapter(cpus, beside))
        command = "taskset", "-c", ",".join(map(str, cpus)), POLLERS, 1
        assert placed(run(*command, HWLOC_XMLFILE="machine.xml", **DEDICATED)) == [beside]


def test_one_rank_alone_may_be_dedicated():
    outcome = mpiexec(POLLERS, 0, ":", "env", "WEFT_PROGRESS=dedicated", POLLERS, 1)
    assert len(placed(outcome)) == 1


def test_listed_cpus_are_dealt_out_in_order_whatever_the_binding():
    first, second = two_cpus()
    settings = DEDICATED | {"WEFT_PROGRESS_CPUS": f"{second},{first}", "WEFT_PROGRESS_THREADS": "3"}
    outcome = mpiexec("-n", 2, "taskset", "-c", first, POLLERS, 3, **settings)
    assert placed(outcome) == [first, second] * 3


def test_a_cpu_that_cannot_be_used_stops_start_up():
    usable = min(os.sched_getaffinity(0))
    run(POLLERS, WEFT_PROGRESS_CPUS=f"{usable},1023", **DEDICATED).fails(
        1, r"^weft: WEFT_PROGRESS_CPUS names CPU 1023, but this process can use only CPUs \d"
    )


def test_bad_values_stop_start_up_and_name_the_valid_ones():
    refusals = {
        "WEFT_PROGRESS": (["async", "1"], "cooperative, dedicated or manual"),
        "WEFT_PROGRESS_THREADS": (["0", "54", "two"], "a whole number from 1 to 53"),
        "WEFT_PROGRESS_CPUS": (["-1", "3-1", "0,", "1024", "all"], "a list of CPUs below 1024"),
        "WEFT_STALL_REPORT": (["-1", "5s", "on"], "a number of seconds"),
    }
    for name, (values, valid) in refusals.items():
        for value in values:
            outcome = mpiexec("-n", 2, POLLERS, **{name: value})
            outcome.fails(1, f"^weft: {name} is '{value}', but must be {valid}")


def test_settings_that_only_dedicated_progress_reads_get_one_warning():
    for name in "WEFT_PROGRESS_CPUS", "WEFT_PROGRESS_THREADS":
        outcome = mpiexec("-n", 2, POLLERS, **{name: "2"})
        outcome.fails(0, f"^weft: ignoring {name}, since WEFT_PROGRESS is not dedicated$")


main()
