"""The choice between verbs and libfabric, where there are RDMA devices."""

import sys

from harness import MPIEXEC, SKIP, WEFT_INFO, in_guest, main, program, run

if "Can start, on libfabric" not in run(WEFT_INFO).out:
    print("this needs the ofi transport")
    sys.exit(SKIP)

EVERYONE, TRANSFER = (
    program(f"tests/support/programs/{name}.c") for name in ("everyone", "transfer")
)
AUTOMATIC = {"WEFT_TRANSPORTS": "all", "WEFT_NODE_SIZE": "1", "WEFT_VERBOSE": "on"}
FALLBACK = "^weft: rank . has an RDMA adapter, but some messages go by TCP.* verbs: on rank 2 "
MIB = 1 << 20


def test_where_all_have_verbs_libfabric_is_not_started():
    outcome = in_guest(MPIEXEC, "-n", 2, EVERYONE, 1, 5, **AUTOMATIC)
    assert [("endpoints" in rank, rank["connections"]) for rank in outcome.counts] == [
        (False, 1)
    ] * 2
    assert outcome.status == 0 and "TCP" not in outcome.err, outcome


def test_unlike_nodes_use_verbs_where_both_have_it_and_tcp_for_the_rest():
    job = EVERYONE, 2, 10
    outcome = in_guest(MPIEXEC, "-n", 2, *job, ":", "env", "WEFT_INTERFACE=lo", *job, **AUTOMATIC)
    outcome.fails(0, FALLBACK)
    assert [rank.get("connections") for rank in outcome.counts] == [1, 1, None], outcome
    assert all(rank["endpoints"] for rank in outcome.counts), outcome


def test_a_transport_that_was_asked_for_does_not_fall_back():
    settings = AUTOMATIC | {"WEFT_TRANSPORTS": "verbs,ofi"}
    outcome = in_guest(
        MPIEXEC, EVERYONE, 1, 1, ":", "env", "WEFT_INTERFACE=lo", EVERYONE, 1, 1, **settings
    )
    outcome.fails(1, "^weft: WEFT_TRANSPORTS asks for verbs, but on rank 1 ")


def test_libfabric_on_verbs_whose_provider_chooses_the_keys():
    settings = {"WEFT_TRANSPORTS": "ofi", "WEFT_VERBOSE": "on"}
    outcome = in_guest(MPIEXEC, "-n", 3, EVERYONE, 2, 20, **settings)
    assert outcome.status == 0 and "verbs;ofi_rxm on rxe" in outcome.err, outcome
    for *shape, writes in (1, 5 * MIB // 4, 0, 0, 3), (16384, 4, 4, 1, 32):
        outcome = in_guest(MPIEXEC, "-n", 2, TRANSFER, *shape, **settings)
        assert outcome.status == 0 and outcome.counts[0]["writes"] == writes, outcome


main()
