"""Input goes to rank 0, and output arrives complete and in whole lines."""

import os
import pty
import signal
import subprocess
import sys
from collections import Counter

from harness import MPIEXEC, environment, main, mpiexec, run


def python(code):
    return sys.executable, "-c", f"import os, sys; rank = os.environ['WEFT_RANK']\n{code}"


def test_input_goes_to_rank_0_alone():
    outcome = mpiexec("-n", 3, *python("print(rank, sys.stdin.read())"), stdin="text")
    assert outcome.succeeds().sorted_lines == ["0 text", "1 ", "2 "]


def test_output_and_errors_stay_apart():
    outcome = mpiexec("-n", 2, "sh", "-c", "echo out; echo err >&2")
    assert (outcome.status, outcome.out, outcome.err) == (0, "out\nout\n", "err\nerr\n")


def test_lines_written_in_pieces_do_not_mix():
    code = "for _ in range(20):\n for piece in [rank * 1000] * 99 + ['\\n']:"
    outcome = mpiexec("-n", 4, *python(code + " os.write(1, piece.encode())")).succeeds()
    assert Counter(outcome.sorted_lines) == {rank * 99000: 20 for rank in "0123"}


def test_a_last_line_needs_no_newline():
    assert mpiexec("-n", 2, "printf", "end").succeeds().sorted_lines == ["end", "end"]


def test_one_rank_may_write_any_bytes():
    data = bytes(range(256)) * 4096
    command = [MPIEXEC, "-n", "2", "cat"]
    assert subprocess.check_output(command, input=data, env=environment()) == data


def test_a_reader_that_leaves_ends_the_job():
    assert run("sh", "-c", '"$0" -n 2 yes | head -n 1', MPIEXEC).out == "y\n"


def test_output_that_cannot_be_written_fails_the_job():
    outcome = run("sh", "-c", '"$0" -n 2 printf text >/dev/full', MPIEXEC)
    outcome.fails(1, "cannot write the job's output: No space left on device")


def on_a_terminal(script, prompt, keys):
    """Types the keys once both ranks have prompted, and returns the exit status."""
    process, terminal = pty.fork()
    if process == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve(MPIEXEC, [MPIEXEC, "-n", "2", "sh", "-c", script], environment())
    shown = b""
    while shown.count(prompt) < 2:
        shown += os.read(terminal, 100)
    os.write(terminal, keys)
    status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    os.close(terminal)
    return status


def test_a_terminal_shows_prompts_and_feeds_rank_0():
    script = 'test -t 1 && printf "status? "; read -r status; exit "${status:-0}"'
    assert on_a_terminal(script, b"status? ", b"42\n") == 42


def test_ctrl_c_ends_the_job():
    assert on_a_terminal("echo ready; exec sleep 600", b"ready", b"\x03") == -signal.SIGINT


main()
