"""The guest runs several commands in one boot, and reports truly on each."""

from pathlib import Path

from guest import TIMED_OUT
from harness import MPIEXEC, Outcome, in_guest, main, program


def test_status_and_output_come_back():
    script = 'echo "$WEFT_TRANSPORTS $WORDS"; echo bad >&2; exit 3'
    assert in_guest("sh", "-c", script, WORDS="a 'b'\nc") == Outcome(3, "verbs a 'b'\nc\n", "bad\n")


def test_one_boot_serves_all_and_outlives_a_command_that_hangs():
    boot = in_guest("cat", "/proc/sys/kernel/random/boot_id").succeeds()
    assert in_guest("sleep", 1000, limit_s=1).status == TIMED_OUT
    assert in_guest("cat", "/proc/sys/kernel/random/boot_id") == boot
    assert boot.out != Path("/proc/sys/kernel/random/boot_id").read_text()


def test_a_program_that_is_compiled_after_the_boot_runs():
    hello = program("tests/launch/programs/hello.c")
    assert len(in_guest(MPIEXEC, "-n", 2, hello).succeeds().sorted_lines) == 2


def test_faults_last_for_one_command():
    show = "tc", "-n", "router", "qdisc"
    faults = "--ud-only --loss 20 --netem 'duplicate 10%'"
    assert "loss 20% duplicate 10%" in in_guest(*show, faults=faults).succeeds().out
    assert "netem" not in in_guest(*show).succeeds().out


main()
