"""However a job breaks, it ends, says why, and leaves nothing behind."""

import os
import signal
import time
from pathlib import Path

from harness import FULL, INSTRUMENTED, Job, main, mpiexec, program

STUCK = program("tests/launch/programs/stuck.c")
HELLO = program("tests/launch/programs/hello.c")

# The promise is one second, but a busy machine cannot be held to it.
LIMIT_S = 1 if FULL and not INSTRUMENTED else 30


def ranks_of(job, size):
    """Waits until they all run, and returns their process ids in order."""
    return [pid for _, pid in sorted(tuple(map(int, s.split())) for s in job.read_lines(size))]


def end_of(job):
    """mpiexec returns only when nothing else of the job is left."""
    outcome = job.finish(LIMIT_S)
    assert job.processes() == []
    return outcome


def await_extinction(job):
    deadline = time.monotonic() + LIMIT_S
    while left := job.processes():
        assert time.monotonic() < deadline, left
        time.sleep(0.01)


def keeper_of(rank):
    return int(Path(f"/proc/{rank}/stat").read_text().rpartition(")")[2].split()[1])


def test_a_rank_that_ends_early():
    cases = [
        ("signal", 9, 137, r"was killed by signal 9 \(Killed\)"),
        ("abort", 7, 7, "aborted the job with code 7"),
        ("abort", 256, 1, "aborted the job with code 256"),
        ("exit", 3, 3, "exited with status 3 without calling MPI_Finalize"),
        ("exit", 0, 1, "exited with status 0 without calling MPI_Finalize"),
    ]
    for how, code, status, reason in cases:
        with Job("-n", 3, STUCK, how, code) as job:
            job.read_lines(1)
            end_of(job).fails(status, rf"^mpiexec: rank 1 \(.*stuck\) {reason}$")


def test_a_rank_killed_from_outside():
    with Job("-n", 4, STUCK) as job:
        os.kill(ranks_of(job, 4)[2], signal.SIGKILL)
        end_of(job).fails(137, "rank 2 .* was killed by signal 9")


def test_a_rank_that_dies_under_a_wrapper_that_goes_on():
    with Job("-n", 2, "sh", "-c", '"$0"; sleep 600', STUCK) as job:
        os.kill(ranks_of(job, 2)[1], signal.SIGKILL)
        end_of(job).fails(1, r"rank 1 \(under sh\) ended without calling MPI_Finalize")


def test_a_rank_that_never_joins():
    mpiexec(STUCK, ":", "true").fails(1, r"rank 1 \(true\) exited without calling MPI_Init")
    mpiexec(STUCK, ":", "false").fails(1, r"rank 1 \(false\) exited with status 1")


def test_a_failure_after_finalize_lets_the_others_finish():
    script = '"$0" >/dev/null; [ "$WEFT_RANK" = 0 ] || exit 5; sleep 0.5; echo results'
    outcome = mpiexec("-n", 2, "sh", "-c", script, HELLO)
    assert outcome.fails(5, "rank 1 .* exited with status 5").out == "results\n"


def test_mpiexec_is_killed():
    with Job("-n", 3, "sh", "-c", 'setsid sleep 600 & "$0"', STUCK) as job:
        ranks_of(job, 3)
        job.process.kill()
        await_extinction(job)
        job.finish().fails(-signal.SIGKILL, "ending the job, because mpiexec was killed")


def test_the_keeper_is_killed():
    with Job("-n", 3, "sh", "-c", 'setsid sleep 600 & exec "$0"', STUCK) as job:
        os.kill(keeper_of(ranks_of(job, 3)[0]), signal.SIGKILL)
        end_of(job).fails(137, "keeper was killed by signal 9")


def test_mpiexec_and_the_keeper_are_killed_together():
    with Job("-n", 3, STUCK) as job:
        both = keeper_of(ranks_of(job, 3)[0]), job.process.pid
        for number in signal.SIGSTOP, signal.SIGKILL:
            for process in both:
                os.kill(process, number)
        await_extinction(job)


def test_ranks_that_ignore_a_signal_to_stop():
    with Job("-n", 2, "sh", "-c", 'trap "" TERM; exec "$0"', STUCK) as job:
        ranks_of(job, 2)
        job.process.terminate()
        end_of(job).fails(143, r"ending the job on signal 15 \(Terminated\)")


def test_signals_reach_the_ranks():
    script = "trap 'echo saved; exit 0' USR1 TERM; echo ready; while :; do sleep 0.05; done"
    for number, status in (signal.SIGUSR1, 0), (signal.SIGTERM, 143):
        with Job("-n", 2, "--grace", 600, "sh", "-c", script) as job:
            job.read_lines(2)
            job.process.send_signal(number)
            assert job.read_lines(2) == ["saved", "saved"]
            assert end_of(job).status == status


def test_daemons_do_not_outlive_the_job():
    with Job("-n", 2, "sh", "-c", "setsid sleep 600 & echo ready") as job:
        job.read_lines(2)
        end_of(job).succeeds()


def test_shared_memory_has_no_name_that_could_be_left():
    with Job("-n", 2, STUCK) as job:
        maps = Path(f"/proc/{ranks_of(job, 2)[0]}/maps").read_text().splitlines()
        shared = {line.split(maxsplit=5)[5] for line in maps if line.split()[1] == "rw-s"}
        assert shared == {"/memfd:weft (deleted)"}


main()
