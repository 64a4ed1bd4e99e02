"""A network that fails gives every rank an MPI error that says why, and nothing hangs."""

import os
import re
import shlex
import signal
from pathlib import Path

from harness import FULL, MPIEXEC, ROOT, Outcome, in_guest, main, program

MODES = ("cooperative", "dedicated", "manual")
PROC_ABORTED = 58
FAULTS = ROOT / "tests/support/in-guest/faults.sh"
CUT = f"'{FAULTS}' --loss 100"

# A halted engine frees nothing, and loses track of what was under way.
os.environ["LSAN_OPTIONS"] = "detect_leaks=0"

ADDRESS = r"[^()]*192\.0\.2\.\d[^()]*"
NO_ANSWER = r"no answer in [\d.]+ s \(see WEFT_CONNECT_TIMEOUT\)"
NO_RETRIES = "transport retry counter exceeded"


def cause(rank, what, peer, why):
    ends = rf"rank {rank} \(rxe\d[^ ]*, {ADDRESS}\) {what} rank {peer} \({ADDRESS}\)"
    return f"MPI_ERR_PROC_ABORTED: {ends}: {why}$"


def unreachable(peer):
    return cause(0, "cannot connect to", peer, NO_ANSWER)


def lost(one, other):
    """Whichever end notices first."""
    ways = (one, other), (other, one)
    return "|".join(cause(rank, "lost its connection to", peer, NO_RETRIES) for rank, peer in ways)


def modes(short):
    return MODES if FULL else [short]


def patience(seconds, mode):
    return {"WEFT_CONNECT_TIMEOUT": f"{seconds / (60 if mode == 'manual' else 1):.3f}"}


def play(ranks, scene, handler, *cut, mode, **options):
    job = MPIEXEC, "-n", ranks, program("tests/verbs/programs/failure.c"), scene, handler, *cut
    outcome = in_guest(*job, limit_s=90, WEFT_PROGRESS=mode, **options)
    if cut:
        in_guest(FAULTS).succeeds()
    return outcome


def at_once(jobs):
    """For jobs that spend their time waiting for the adapter to give up."""
    starts = [
        f"({shlex.join(map(str, job))} >{number}.out 2>{number}.err; echo $? >{number}.status) &"
        for number, job in enumerate(jobs)
    ]
    in_guest("sh", "-c", " ".join([*starts, "wait"])).succeeds()
    for number in range(len(jobs)):
        status, out, err = (Path(f"{number}.{end}").read_text() for end in ("status", "out", "err"))
        yield Outcome(int(status), out, err)


def check_returned(outcome, ranks, words):
    check_reports(outcome.succeeds(), ranks, words)


def check_reports(outcome, ranks, words):
    lines = outcome.sorted_lines
    assert len(lines) == ranks, outcome
    for rank, line in enumerate(lines):
        assert re.match(f"MPI_Finalize on rank {rank}: ({words})", line), outcome


def check_fatal(outcome, words):
    """Both ranks may get to say it."""
    lines = [line for line in outcome.err.splitlines() if line.startswith("weft:")]
    assert outcome.status == PROC_ABORTED and lines and not outcome.out, outcome
    for line in lines:
        assert re.match(f"weft: MPI_Recv on rank [01]: ({words})", line), outcome


def test_an_unreachable_peer_is_fatal():
    for mode in modes("cooperative"):
        outcome = play(2, "small", "fatal", mode=mode, faults="--loss 100", **patience(1, mode))
        check_fatal(outcome, unreachable(1))


def test_an_unreachable_peer_fails_every_thread_of_every_rank():
    for mode in modes("dedicated"):
        outcome = play(3, "threads", "own", mode=mode, faults="--loss 100", **patience(1, mode))
        check_returned(outcome, 3, unreachable(2))


def test_a_lost_small_message_wakes_sleepers_on_both_nodes():
    nodes = {"WEFT_TRANSPORTS": "all", "WEFT_NODE_SIZE": "2"}
    for mode in modes("cooperative"):
        check_returned(play(3, "threads", "return", CUT, mode=mode, **nodes), 3, lost(0, 2))


if FULL:

    def test_a_lost_small_message_is_fatal():
        for mode in MODES:
            check_fatal(play(2, "small", "fatal", CUT, mode=mode), lost(0, 1))


def test_a_stream_of_large_messages_is_cut():
    for mode in modes("manual"):
        check_returned(play(2, "large", "own", CUT, mode=mode), 2, lost(0, 1))


def test_a_loss_in_finalize_holds_no_rank_there():
    for mode in modes("cooperative"):
        check_returned(play(2, "finalize", "return", CUT, mode=mode), 2, lost(0, 1))


def test_peers_that_are_still_connected_leave_failed_buffers_alone():
    options = {"WEFT_TRANSPORTS": "all", "WEFT_NODE_SIZE": "2"} | patience(6, "manual")
    outcome = play(4, "buffers", "return", f"{CUT} --ud-only", mode="manual", **options)
    check_returned(outcome, 4, unreachable(3))


def test_a_killed_peer_ends_the_job():
    for mode in modes("cooperative"):
        outcome = play(2, "killed", "return", mode=mode)
        outcome.fails(128 + signal.SIGKILL, r"rank 1 \(.*\) was killed by signal 9")


def check_unseen_deaths(scenes):
    """`scenes` gives each one's mode. The last rank dies, and every other must blame that one."""
    jobs, victims = [], []
    for scene, mode in scenes.items():
        victims.append(2 if scene == "receive" else 1)
        # A sender must not need a probe. A manual peer has 60 times as long to connect.
        period = 1000 if scene == "send" else 1 if mode == "manual" else 3
        settings = f"WEFT_PROGRESS={mode}", f"WEFT_CONNECT_TIMEOUT={period}"
        job = MPIEXEC, "-n", victims[-1] + 1, program("tests/support/programs/death.c"), scene
        jobs.append(("env", *settings, "timeout", "-k", 10, 90, *job))
    for victim, outcome in zip(victims, at_once(jobs), strict=True):
        check_reports(outcome, victim, cause(0, "lost its connection to", victim, NO_RETRIES))
        outcome.fails(128 + signal.SIGKILL, f"^mpiexec: rank {victim} .* killed by signal 9")


def test_a_death_that_mpiexec_misses_is_an_error_and_a_stopped_peer_is_none():
    if not FULL:
        check_unseen_deaths({"send": "manual", "receive": "manual", "finalize": "cooperative"})
        return
    for mode in MODES:
        scenes = "send", "receive", "rendezvous", "test", "finalize"
        check_unseen_deaths(dict.fromkeys(scenes, mode))


main()
