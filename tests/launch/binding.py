"""Binding gives each rank its whole share of the CPUs, so that its threads have room."""

import json
import os
import re
import sys

from harness import MPIEXEC, main, mpiexec, run

CPUS = os.sched_getaffinity(0)
SHOW_CPUS = sys.executable, "-c", "import os; print(list(os.sched_getaffinity(0)))"
TWO_DOMAINS = "package:2 numa:1 core:4 pu:2"


def shares(outcome):
    return [set(json.loads(line)) for line in outcome.succeeds().sorted_lines]


def planned(machine, size, *options):
    """Each rank's CPUs on an imaginary machine; None for a rank that may use them all."""
    outcome = mpiexec("-n", size, "--report-bindings", *options, "true", HWLOC_SYNTHETIC=machine)
    assert outcome.status == 0, outcome
    found = re.findall(r"rank \d+ is (?:not bound|bound to CPUs (\S+))", outcome.err)
    return [cpus or None for cpus in found]


def test_by_default_no_rank_has_less_than_its_share():
    for size in 1, 2, 3:
        sets = shares(mpiexec("-n", size, *SHOW_CPUS))
        assert set().union(*sets) == CPUS
        assert min(map(len, sets)) >= len(CPUS) // size


def test_binding_takes_effect_and_leaves_no_cpu_idle():
    first, second = shares(mpiexec("-n", 2, "--bind-to", "hwthread", *SHOW_CPUS))
    assert first | second == CPUS
    assert first.isdisjoint(second) or len(CPUS) == 1


def test_binding_stays_within_the_cpus_of_mpiexec():
    cpu = max(CPUS)
    outcome = run("taskset", "-c", cpu, MPIEXEC, "-n", 2, "--bind-to", "core", *SHOW_CPUS)
    assert shares(outcome) == [{cpu}, {cpu}]


def test_by_default_ranks_get_whole_numa_domains():
    assert planned(TWO_DOMAINS, 2) == ["0-7", "8-15"]
    assert planned(TWO_DOMAINS, 4) == ["0-7", "0-7", "8-15", "8-15"]
    assert planned("package:4 numa:1 core:2 pu:1", 2) == ["0-3", "4-7"]


def test_by_default_ranks_are_free_unless_the_shares_are_even():
    assert planned(TWO_DOMAINS, 1) == [None]
    assert planned(TWO_DOMAINS, 3) == [None] * 3
    assert planned("package:1 numa:1 core:8 pu:2", 2) == [None] * 2


def test_binding_on_request():
    assert planned(TWO_DOMAINS, 4, "--bind-to", "core") == ["0-3", "4-7", "8-11", "12-15"]
    assert planned(TWO_DOMAINS, 3, "--bind-to", "CORE") == ["0-3", "4-9", "10-15"]
    assert planned(TWO_DOMAINS, 1, "--bind-to", "socket") == ["0-15"]
    assert planned(TWO_DOMAINS, 2, "--bind-to", "none") == [None] * 2


main()
