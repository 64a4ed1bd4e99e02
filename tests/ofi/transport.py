"""What only the ofi transport does, on loopback. The other suites run on it with --over ofi."""

# time limit: 300

import functools
import os
import re
import shutil
import signal
import socket
import unittest
from pathlib import Path

from harness import FULL, INSTRUMENTED, MPICC, MPIEXEC, ROOT, main, mpiexec, program, run

EVERYONE, TRANSFER, STREAM, ABSENT, DEATH = (
    program(f"tests/support/programs/{name}.c")
    for name in ("everyone", "transfer", "stream", "absent", "death")
)
FOOTPRINT = program("tests/ofi/programs/footprint.c")
MODES = "cooperative", "dedicated", "manual"
OFI = {"WEFT_TRANSPORTS": "ofi", "WEFT_INTERFACE": "lo"}
MIB = 1 << 20
LONGEST_RECORD = 65280


@functools.cache
def libfabric_2():
    """The settings that load conda-forge's."""
    home = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "weft-libfabric-2")
    if not (home / "lib/libfabric.so.1").exists():
        fetch = "create", "--yes", "--quiet", "--prefix", home, "--channel", "conda-forge"
        if not shutil.which("micromamba") or run("micromamba", *fetch, "libfabric1=2").status:
            raise unittest.SkipTest("cannot fetch libfabric 2 with micromamba")
    return {"LD_LIBRARY_PATH": str(home / "lib")}


def counted(*arguments, **settings):
    outcome = mpiexec(*arguments, **OFI | settings, WEFT_VERBOSE="on")
    assert outcome.status == 0, outcome
    return outcome.counts, outcome


def check_provider(name, endpoints, **settings):
    ranks, outcome = counted("-n", 3, EVERYONE, 3, 400, "apart", **settings)
    assert f"{name} on " in outcome.err, outcome
    assert all(rank["endpoints"] in endpoints for rank in ranks), ranks
    # Contiguous, gathered from long blocks, and packed into a receive with gaps.
    shapes = (1, 9 * MIB // 4, 0, 0), (256, 1280, 3, 0), (65536, 4, 4, 1)
    counts = 5, 64, 128 if name == "shm" else 20
    for shape, writes in zip(shapes, counts, strict=True):
        (sender, _), _ = counted("-n", 2, TRANSFER, *shape, **settings)
        assert sender["writes"] == writes, (shape, sender)


def test_tcp():
    check_provider("net", range(2, 5))


def test_tcp_under_a_layer_that_affords_one_endpoint():
    check_provider("tcp;ofi_rxm", [1], FI_PROVIDER="tcp,ofi_rxm")


def test_shm_which_wants_addresses_and_cannot_wake_a_sleeper():
    check_provider("shm", range(2, 5), FI_PROVIDER="shm")
    mpiexec("-n", 2, ABSENT, 1, 2 * MIB, "finished", **OFI, FI_PROVIDER="shm").succeeds()


def test_a_provider_that_cannot_open_gives_way_to_the_next():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        check_provider("tcp;ofi_rxm", [1], FI_NET_PORT_LOW_RANGE=port, FI_NET_PORT_HIGH_RANGE=port)


def test_over_tcp_the_longest_record_is_eager_and_a_write_tells_of_its_own_end():
    def sent(ints):
        (sender, _), _ = counted("-n", 2, TRANSFER, 1, ints, 0, 0)
        return sender["writes"], sender["packets"]

    # One packet has the message or its offer, and one is MPI_Finalize's.
    assert sent(LONGEST_RECORD // 4) == (0, 2)
    assert sent(LONGEST_RECORD // 4 + 1) == (1, 2)
    assert sent(2 * MIB // 4) == (1, 2)


def test_the_same_binary_on_libfabric_2():
    check_provider("tcp", range(2, 5), **libfabric_2())
    check_provider("shm", range(2, 5), FI_PROVIDER="shm", **libfabric_2())
    mpiexec("-n", 2, ABSENT, 1, 2 * MIB, "finished", **OFI, **libfabric_2()).succeeds()


if FULL and not INSTRUMENTED:

    def test_a_message_above_4_gib():
        mpiexec("-n", 2, TRANSFER, 2, 550 * MIB, 0, 0, **OFI).succeeds()


def test_a_rank_that_computes_still_connects_sends_and_receives():
    for mode in MODES[:2] if FULL else MODES[:1]:
        for busy, ints in (0, 1), (1, 1), (0, 2 * MIB), (1, 2 * MIB):
            mpiexec("-n", 2, ABSENT, busy, ints, "finished", **OFI, WEFT_PROGRESS=mode).succeeds()


def test_messages_close_behind_each_other_share_packets():
    (sender, _), _ = counted("-n", 2, STREAM, 200, 64)
    assert INSTRUMENTED or sender["packets"] < 200 * 64 / 4, sender


def test_what_is_held_leaves_while_the_sender_computes():
    for mode in MODES:
        mpiexec(
            "-n", 2, program("tests/ofi/programs/burst.c"), 9, **OFI, WEFT_PROGRESS=mode
        ).succeeds()


def test_only_a_job_that_needs_the_network_loads_it_and_listens():
    def footprint(**settings):
        return set(mpiexec("-n", 2, FOOTPRINT, **settings).succeeds().sorted_lines)

    unused = {"library 0, listeners 0, own signals 1"}
    assert (
        footprint() == footprint(WEFT_TRANSPORTS="shm,verbs,ofi", WEFT_INTERFACE="none") == unused
    )
    used = {"library 1, listeners 1, own signals 1"}
    assert footprint(**OFI) == footprint(WEFT_NODE_SIZE="1", WEFT_INTERFACE="lo") == used


def test_frames_without_the_secret_are_dropped():
    source = ROOT / "tests/ofi/programs/stranger.c"
    run(MPICC, "-D_GNU_SOURCE", source, "-o", "stranger", "-lfabric").succeeds()
    ranks, _ = counted("-n", 2, "./stranger", IPATH_NO_BACKTRACE="1", FI_PROVIDER="net")
    assert [rank["dropped"] for rank in ranks] == [0, 7], ranks


def test_a_transport_that_was_asked_for_and_cannot_start_says_why():
    for settings, why in (
        ({"WEFT_INTERFACE": "eth77"}, "no device or interface .* called eth77"),
        ({"FI_PROVIDER": "tpc"}, "no provider .* among FI_PROVIDER=tpc"),
    ):
        outcome = mpiexec("-n", 2, STREAM, 1, 1, **OFI | settings)
        assert outcome.status == 1, outcome
        assert re.search(f"asks for ofi, but on rank [01] libfabric has {why}", outcome.err), (
            outcome
        )


def test_a_job_that_no_transport_connects_gives_each_reason_once():
    outcome = mpiexec("-n", 4, STREAM, 1, 1, WEFT_NODE_SIZE="2", WEFT_INTERFACE="eth77")
    for line in (
        "^weft: no transport connects",
        "^  psm2: on rank",
        "^  verbs: on",
        "^  ofi: .*eth77",
    ):
        outcome.fails(1, line)


def test_a_connection_that_is_reset_is_an_error():
    reset = program("tests/ofi/programs/reset.c")
    lines = mpiexec("-n", 2, reset, **OFI, LSAN_OPTIONS="detect_leaks=0").succeeds().sorted_lines
    assert len(lines) == 2 and all("lost its connection to rank" in line for line in lines), lines


def test_the_soft_limit_on_files_is_raised_and_a_low_hard_one_named():
    job = MPIEXEC, "-n", 8, "prlimit"
    run(*job, "--nofile=24:", EVERYONE, 1, 2, **OFI).succeeds()
    outcome = run(*job, "--nofile=20", EVERYONE, 1, 2, **OFI)
    assert outcome.status == 1 and "each of 8 ranks, but ulimit -n allows 20" in outcome.err, (
        outcome
    )


def test_a_death_that_mpiexec_misses_is_an_error():
    for scene in (
        ("send", "rendezvous", "test", "finalize", "window") if FULL else ("test", "window")
    ):
        outcome = mpiexec(
            "-n", 2, DEATH, scene, **OFI, WEFT_CONNECT_TIMEOUT="1", LSAN_OPTIONS="detect_leaks=0"
        )
        outcome.fails(128 + signal.SIGKILL, "^mpiexec: rank 1 .* killed by signal 9")
        assert "rank 0 (net on lo, 127.0.0.1) lost its connection to rank 1 (127" in outcome.out, (
            outcome
        )


main()
