"""Ranks start, and meet, however the job is asked for."""

import os
import sys
from unittest import SkipTest

from harness import BUILD, MPIEXEC, main, mpiexec, program, run

HELLO = program("tests/launch/programs/hello.c")


def greetings(size):
    return sorted(f"rank {rank} of {size}, sum {sum(range(size))}" for rank in range(size))


def test_a_program_alone_is_one_rank():
    assert run(HELLO).succeeds().sorted_lines == greetings(1)


def test_one_rank_is_the_default():
    assert mpiexec(HELLO).succeeds().sorted_lines == greetings(1)


def test_more_ranks_than_cores_need_no_flag():
    one_cpu = min(os.sched_getaffinity(0))
    outcome = run("taskset", "-c", one_cpu, MPIEXEC, "-n", 12, HELLO)
    assert outcome.succeeds().sorted_lines == greetings(12)


def test_root_needs_no_flag():
    become_root = [] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
    if run(*become_root, "true").status != 0:
        raise SkipTest("this user cannot act as root")
    assert run(*become_root, MPIEXEC, "-n", 2, HELLO).succeeds().sorted_lines == greetings(2)


def test_command_lines_written_for_other_launchers():
    options = "--allow-run-as-root --oversubscribe --map-by slot --mca btl self -H localhost:3"
    outcome = run(BUILD / "bin/mpirun", *options.split(), "-np", 3, HELLO)
    assert outcome.succeeds().sorted_lines == greetings(3)


def test_programs_between_colons_form_one_job():
    assert mpiexec("-n", 2, HELLO, ":", HELLO).succeeds().sorted_lines == greetings(3)


def test_each_rank_knows_its_program():
    appnum = program("tests/launch/programs/appnum.c")
    outcome = mpiexec("-n", 2, appnum, ":", appnum, ":", appnum)
    assert outcome.succeeds().sorted_lines == ["0 0", "1 0", "2 1", "3 2"]


def test_a_program_in_the_current_folder_needs_no_path():
    assert mpiexec("-n", 2, HELLO.name).succeeds().sorted_lines == greetings(2)


def test_a_wrapper_may_close_inherited_descriptors():
    wrapper = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], close_fds=True))"
    outcome = mpiexec("-n", 2, sys.executable, "-c", wrapper, HELLO)
    assert outcome.succeeds().sorted_lines == greetings(2)


def test_a_program_that_a_rank_starts_is_a_job_of_its_own():
    outcome = mpiexec("-n", 2, HELLO, f"./{HELLO.name}")
    assert outcome.succeeds().sorted_lines == sorted(greetings(2) + 2 * greetings(1))


def test_a_rank_may_run_mpiexec():
    outcome = mpiexec(HELLO, f'"$LAUNCHER" -n 3 ./{HELLO.name}', LAUNCHER=str(MPIEXEC))
    assert outcome.succeeds().sorted_lines == sorted(greetings(1) + greetings(3))


def test_standard_streams_may_be_closed():
    run("sh", "-c", '"$0" -n 2 "$1" <&- >&- 2>&-', MPIEXEC, HELLO).succeeds()


def test_another_launcher_is_refused():
    run(HELLO, PMI_SIZE="4").fails(1, "PMI_SIZE is 4, so another launcher .* use Weft's mpiexec")


def test_a_damaged_environment_is_refused():
    run(HELLO, WEFT_JOB="junk").fails(1, "WEFT_JOB is 'junk'")
    mpiexec("env", "WEFT_RANK=1", HELLO).fails(1, "WEFT_RANK is '1'")


main()
