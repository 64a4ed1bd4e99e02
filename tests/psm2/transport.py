"""What only the psm2 transport does, on the real library with no card. The other suites run on it
with --over psm2."""

# time limit: 120

import functools
import re
import signal
import unittest
from pathlib import Path

from harness import FULL, INSTRUMENTED, MPICC, MPIEXEC, ROOT, SKIP, main, program, run

NO_CARD = ROOT / "tests/support/psm2-nohw.sh"
EVERYONE, TRANSFER = (program(f"tests/support/programs/{it}.c") for it in ("everyone", "transfer"))
UNDISTURBED = program("tests/psm2/programs/undisturbed.c")
MODES = "cooperative", "dedicated", "manual"
PSM2 = {"WEFT_TRANSPORTS": "psm2"}
MIB_OF_INTS = 1 << 18
PROC_ABORTED = 58

# With no transport named, libfabric is kept from TCP.
TWO_NODES = {"WEFT_NODE_SIZE": "2", "FI_PROVIDER": "psm2,shm"}


def job(*arguments, before=":", after=":", **settings):
    """The shell commands run in the job's own /dev."""
    script = f'{before}; "$@"; status=$?; {after}; exit $status'
    return run(NO_CARD, "sh", "-c", script, "sh", MPIEXEC, *arguments, **settings)


def counted(*arguments, **settings):
    outcome = job(*arguments, **PSM2 | settings, WEFT_VERBOSE="on")
    assert outcome.status == 0, outcome
    return outcome.counts


def footprint(**options):
    (line,) = set(job("-n", 4, UNDISTURBED, **options).succeeds().sorted_lines)
    return line


def is_direct(**settings):
    """Or else by libfabric's provider. Each driver has its own counts."""
    ranks = counted("-n", 4, EVERYONE, 2, 70, **settings)
    assert len(ranks) == 4 and all(rank["packets"] > 0 for rank in ranks), ranks
    (direct,) = {"peers" in rank for rank in ranks}
    return direct


def need_ofi():
    if "built without" in job("-n", 2, UNDISTURBED, WEFT_TRANSPORTS="ofi", FI_PROVIDER="shm").err:
        raise unittest.SkipTest("this build has no ofi transport")


@functools.cache
def faulty_library():
    """The settings that load it. It needs the real one under another name."""
    home = Path("faulty").resolve()
    home.mkdir()
    real, source = home / "libreal.so", ROOT / "tests/psm2/programs/faulty_library.c"
    shared = "cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,--no-as-needed", f"-L{home}", "-o"
    run(*shared, real, "-xc", "/dev/null").succeeds()
    run(*shared, home / "libpsm2.so.2", source, "-lreal").succeeds()
    real.unlink()
    real.symlink_to(run("cc", "-print-file-name=libpsm2.so").succeeds().out.strip())
    return {"LD_LIBRARY_PATH": str(home), "LSAN_OPTIONS": "detect_leaks=0"}


def test_it_loads_only_for_a_job_that_needs_it_and_disturbs_nothing():
    assert footprint() == "libpsm2 0, libfabric 0, files 0"
    assert footprint(**PSM2) == "libpsm2 1, libfabric 0, files 4"
    assert footprint(**TWO_NODES) == "libpsm2 1, libfabric 0, files 3"


def test_no_file_is_left_after_a_clean_end_or_a_kill():
    options = {"after": "ls /dev/shm", **PSM2}
    assert "psm2_shm" not in job("-n", 3, UNDISTURBED, **options).succeeds().out
    killed = job("-n", 3, UNDISTURBED, "kill", **options)
    assert "psm2_shm" not in killed.fails(128 + signal.SIGKILL, "killed by signal 9").out, killed


def test_either_route_can_be_chosen():
    need_ofi()
    assert is_direct(FI_PROVIDER="psm2")
    assert is_direct(WEFT_TRANSPORTS="psm2,ofi", FI_PROVIDER="psm2")
    assert is_direct(WEFT_TRANSPORTS="", **TWO_NODES)
    assert not is_direct(WEFT_TRANSPORTS="ofi", FI_PROVIDER="psm2")
    assert not is_direct(WEFT_TRANSPORTS="ofi,psm2", FI_PROVIDER="psm2")


def test_libfabric_keeps_off_the_library_where_only_some_ranks_have_an_adapter():
    need_ofi()
    blind = "env", "HFI_SYSFS_PATH=/dev/absent", "LSAN_OPTIONS=detect_leaks=0"
    work = EVERYONE, 2, 70
    ranks = "-n", 2, *work, ":", "-n", 1, *blind, *work
    outcome = job(*ranks, **TWO_NODES | {"WEFT_NODE_SIZE": "1"}, WEFT_VERBOSE="on")
    assert outcome.status == 0, outcome
    assert len(re.findall(r"rank [01] counted 1 peers, [1-9]\d* packets", outcome.err)) == 2, (
        outcome
    )
    assert len(re.findall(r"counted \d+ endpoints, [1-9]\d* packets", outcome.err)) == 3, outcome


def test_each_reason_for_not_starting_is_given():
    for options, why in (
        ({"before": "rm /dev/hfi1_0"}, r"there is no Omni-Path adapter \(no /dev/hfi1\*\)"),
        ({"before": "rm -r /dev/sysfs"}, "libpsm2 cannot start: .* if sysfs shows no hfi1 device"),
        ({"before": "export PSM2_DEVICES=self,hfi"}, "libpsm2 cannot open an endpoint on any"),
        ({"WEFT_INTERFACE": "hfi1_x"}, "WEFT_INTERFACE names no Omni-Path adapter"),
    ):
        outcome = job("-n", 2, UNDISTURBED, **PSM2, **options)
        assert outcome.status == 1, outcome
        assert re.search(f"asks for psm2, but on rank [01] {why}", outcome.err), outcome


def test_without_an_adapter_the_library_is_not_loaded():
    Path("broken").mkdir()
    Path("broken/libpsm2.so.2").touch()
    options = {**PSM2, "LD_LIBRARY_PATH": "broken"}
    assert "libpsm2 cannot be loaded" in job("-n", 2, UNDISTURBED, **options).err
    assert "no Omni-Path" in job("-n", 2, UNDISTURBED, before="rm /dev/hfi1_0", **options).err


def test_a_rank_that_cannot_connect_says_so_and_all_fall_back():
    need_ofi()
    ranks = "-n", 3, UNDISTURBED, ":", "-n", 1, "env", "FAULT=connect", UNDISTURBED
    outcome = job(*ranks, **PSM2, **faulty_library())
    outcome.fails(1, "on rank 3 libpsm2 cannot connect to rank 0: .*WEFT_CONNECT_TIMEOUT")
    work = "env", "FAULT=connect", EVERYONE, 2, 70
    outcome = job("-n", 4, *work, **TWO_NODES, **faulty_library(), WEFT_VERBOSE="on")
    assert outcome.status == 0 and ["endpoints" in it for it in outcome.counts] == [True] * 4, (
        outcome
    )


def test_a_send_that_fails_is_an_mpi_error():
    outcome = job(
        "-n", 2, TRANSFER, 1, MIB_OF_INTS, 0, 0, FAULT="write", **PSM2, **faulty_library()
    )
    cause = r"rank 0 \(PSM2 on hfi1, endpoint \w+\) lost its connection to rank 1 .*: Could not"
    assert outcome.status == PROC_ABORTED, outcome
    assert re.search(f"MPI_ERR_PROC_ABORTED: {cause}", outcome.err), outcome


def test_only_contiguous_messages_go_by_writes():
    def sender(*gaps):
        return counted("-n", 2, TRANSFER, 5, MIB_OF_INTS, *gaps)[0]

    whole = sender(0, 0)
    assert whole["writes"] == 3 and whole["packets"] < 10, whole
    assert sender(7, 0)["writes"] == 1  # its last piece lies within one block
    assert sender(0, 7)["writes"] == 0


def test_the_end_of_a_piece_waits_for_its_data():
    """Without the kernel's help, as with an adapter, a write lands after the frame behind it."""
    _, receiver = counted("-n", 2, TRANSFER, 9, MIB_OF_INTS, 0, 0, PSM2_KASSIST_MODE="none")
    assert receiver["early"] > 0, receiver


def test_busy_lanes_share_the_one_endpoint():
    for mode in MODES:
        job("-n", 3, EVERYONE, 3, 400, "apart", **PSM2, WEFT_PROGRESS=mode).succeeds()


def test_no_nonblocking_call_waits_for_a_peer():
    unheard = program("tests/psm2/programs/unheard.c")
    for ranks in (2, 9, 33) if FULL else (9,):
        job("-n", ranks, unheard, **PSM2, WEFT_PROGRESS="manual").succeeds()


def test_a_message_above_4_gib():
    if not FULL or INSTRUMENTED:
        raise unittest.SkipTest("only in the full form, with no sanitizer")
    source = ROOT / "tests/stress/huge_message.c"
    run(
        MPICC, "-O2", "-D_GNU_SOURCE", "-I", ROOT / "tests/support", source, "-o", "huge"
    ).succeeds()
    outcome = job("-n", 2, "./huge", **PSM2, WEFT_VERBOSE="on")
    if outcome.status == SKIP:
        raise unittest.SkipTest("too little memory")
    assert outcome.status == 0 and outcome.counts[0]["writes"] > 2048, outcome


main()
