"""What only the verbs transport does. The other suites run on it too, with --verbs."""

# time limit: 900

import os
import re

from harness import FULL, INSTRUMENTED, MPIEXEC, WEFT_INFO, in_guest, main, mpiexec, program

EVERYONE, TRANSFER, STREAM, ABSENT = (
    program(f"tests/support/programs/{name}.c")
    for name in ("everyone", "transfer", "stream", "absent")
)
MODES = "cooperative", "dedicated", "manual"
BAD_WIRE = "--ud-only --loss 20 --netem 'duplicate 10% delay 2ms reorder 30%'"
MIB = 1 << 20

os.environ.setdefault("RXE_GUEST_MB", "6144" if FULL else "4096")


def counted(*command, **settings):
    """What each rank counted, and the job's other output."""
    outcome = in_guest(*command, WEFT_VERBOSE="on", **settings)
    assert outcome.status == 0, outcome
    return outcome.counts, outcome


def locking(kib):
    return "setpriv", "--bounding-set=-ipc_lock", "prlimit", f"--memlock={kib << 10}"


def test_eight_ranks_of_four_threads_connect_at_once_over_a_bad_wire():
    for attempt in range(100 if FULL and not INSTRUMENTED else 1):
        command = MPIEXEC, "-n", 8, EVERYONE, 4, 1
        ranks, _ = counted(*command, faults=BAD_WIRE, WEFT_PROGRESS=MODES[attempt % 3])
        assert [rank["connections"] for rank in ranks] == [7] * 8


def test_under_a_cap_connections_are_closed_and_made_again():
    for mode in MODES if FULL else MODES[:1]:
        settings = {"WEFT_QUEUE_PAIRS": "2", "WEFT_PROGRESS": mode}
        ranks, _ = counted(MPIEXEC, "-n", 5, EVERYONE, 2, 5, faults=BAD_WIRE, **settings)
        assert all(rank["connections"] > 4 for rank in ranks), ranks


if FULL:

    def test_probes_raise_no_error_while_connections_close():
        # Only with manual progress does so short a period leave time to connect on this wire.
        settings = {"WEFT_QUEUE_PAIRS": "2", "WEFT_PROGRESS": "manual", "WEFT_CONNECT_TIMEOUT": "1"}
        ranks, _ = counted(MPIEXEC, "-n", 5, EVERYONE, 2, 10, faults=BAD_WIRE, **settings)
        assert all(rank["connections"] > 4 for rank in ranks), ranks
        assert any(rank["probes"] for rank in ranks), ranks


def test_busy_lanes_get_ports_of_their_own_and_one_lane_does_not():
    ranks, _ = counted(MPIEXEC, "-n", 2, EVERYONE, 3, 700, "apart")
    assert all(rank["ports"] == rank["connections"] > 1 for rank in ranks), ranks
    ranks, _ = counted(MPIEXEC, "-n", 2, EVERYONE, 1, 300)
    assert [rank["ports"] for rank in ranks] == [1, 1]


def test_busy_lanes_share_a_port_where_queue_pairs_are_scarce():
    ranks, _ = counted(MPIEXEC, "-n", 3, EVERYONE, 2, 400, "apart", WEFT_QUEUE_PAIRS="2")
    assert [rank["ports"] for rank in ranks] == [1, 1, 1]


def test_a_link_that_loses_its_own_connection_keeps_its_order():
    displace = program("tests/verbs/programs/displace.c")
    (first, *_), _ = counted(MPIEXEC, "-n", 5, displace, WEFT_QUEUE_PAIRS="3")
    assert first["ports"] > 1 and first["connections"] > 6, first


def test_a_node_uses_shared_memory_and_the_rest_verbs():
    for mode in MODES if FULL else MODES[2:]:
        settings = {"WEFT_TRANSPORTS": "shm,verbs", "WEFT_NODE_SIZE": "2", "WEFT_PROGRESS": mode}
        ranks, outcome = counted(MPIEXEC, "-n", 4, EVERYONE, 2, 20, **settings)
        assert [rank["connections"] for rank in ranks] == [2] * 4
        assert outcome.out == "2\n"


def test_ranks_on_different_devices_reach_each_other():
    ranks = [("env", f"WEFT_INTERFACE=rxe{number}", STREAM, 2, 2) for number in (0, 1)]
    _, outcome = counted(MPIEXEC, *ranks[0], ":", *ranks[1])
    assert "rank 0: rxe0:1 (192.0.2.1)\n" in outcome.err, outcome
    assert "rank 1: rxe1:1 (192.0.2.2)\n" in outcome.err, outcome


def test_weft_info_lists_the_ports_and_says_which_it_would_take():
    settings = {"WEFT_TRANSPORTS": "shm,verbs", "WEFT_INTERFACE": "rxe1"}
    shown = in_guest(*locking(2048), WEFT_INFO, **settings).succeeds().out
    assert "Can start, on rxe1:1 (192.0.2.2), and may lock 1024 KiB" in shown, shown
    limits = r"MTU \d+, up to [1-9]\d* queue pairs, messages up to [1-9]\d* MiB"
    assert re.findall(rf"(rxe\d:1) \(\w+\) is active: {limits}", shown) == ["rxe0:1", "rxe1:1"]


def test_a_rank_that_computes_still_connects_sends_and_receives():
    for mode in MODES[:2] if FULL else MODES[:1]:
        for busy, ints in (0, 1), (1, 1), (0, 2 * MIB), (1, 2 * MIB):
            in_guest(MPIEXEC, "-n", 2, ABSENT, busy, ints, WEFT_PROGRESS=mode).succeeds()


def test_a_manual_rank_that_only_sends_gets_connected():
    only_sends = program("tests/verbs/programs/only_sends.c")
    in_guest(MPIEXEC, "-n", 2, only_sends, WEFT_PROGRESS="manual").succeeds()


def test_peers_that_take_nothing_do_not_stop_the_others():
    # The low limit leaves each rank few buffers, so that four peers can hold all of rank 0's.
    deaf = program("tests/verbs/programs/deaf.c")
    outcome = in_guest(*locking(2048), MPIEXEC, "-n", 6, deaf, WEFT_PROGRESS="manual")
    assert outcome.status == 0, outcome


def test_small_messages_go_inline_and_few_are_signalled():
    (sender, receiver), _ = counted(MPIEXEC, "-n", 2, STREAM, 320, 1)
    assert sender["packets"] == sender["inline"] >= 320
    assert sender["send completions"] <= sender["packets"] / 16 + 2
    assert receiver["receive posts"] <= receiver["receive completions"] / 16 + 16


def transfer(blocks, block_ints, send_gap, receive_gap, *prefix, **settings):
    command = *prefix, MPIEXEC, "-n", 2, TRANSFER, blocks, block_ints, send_gap, receive_gap
    (sender, receiver), outcome = counted(*command, **settings)
    return (sender["bytes in place"], sender["bytes packed"]), receiver, outcome


def test_contiguous_messages_are_written_in_place():
    sizes = [9 * MIB] + [1536 * MIB, 2100 * MIB] * (FULL and not INSTRUMENTED)
    for size in sizes:
        written, _, _ = transfer(1, size // 4, 0, 0, limit_s=1800)
        assert written == (size, 0)


def test_long_blocks_are_gathered_and_short_ones_packed():
    assert transfer(1024, 1280, 3, 0)[0] == (5 * MIB, 0)
    assert transfer(1 << 16, 4, 4, 0)[0] == (0, MIB)


def test_a_receive_with_gaps_is_written_through_a_few_staging_areas():
    written, receiver, _ = transfer(4096, 256, 0, 5)
    assert written == (4 * MIB, 0)
    assert receiver["registrations"] <= 4


def test_with_little_locked_memory_messages_are_copied_and_one_line_says_so():
    for kib in 2048, 64:
        written, _, outcome = transfer(1, MIB, 0, 0, *locking(kib))
        assert written == (0, 0)
        outcome.fails(0, f"^weft: only {kib} KiB of memory may be locked, .* raise ulimit -l$")


def test_settings_that_leave_no_way_to_a_peer_stop_start_up():
    two = "-n", 2, STREAM, 1, 1
    outcome = mpiexec(*two, WEFT_TRANSPORTS="shm", WEFT_NODE_SIZE="1")
    assert outcome.status == 1 and "WEFT_TRANSPORTS allows only shm" in outcome.err
    outcome = in_guest(MPIEXEC, *two, WEFT_INTERFACE="mlx5_9")
    assert outcome.status == 1 and "mlx5_9" in outcome.err and "rxe0" in outcome.err
    outcome = in_guest(MPIEXEC, STREAM, 1, 1, ":", "env", "WEFT_NODE_SIZE=1", STREAM, 1, 1)
    assert outcome.status == 1 and "must be the same on every rank" in outcome.err


main()
