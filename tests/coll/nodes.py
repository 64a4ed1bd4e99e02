"""The collectives that work in two levels, on ranks that fill several nodes."""

from harness import FULL, main, mpiexec, program, skip_without

NETWORK = {"WEFT_TRANSPORTS": "shm,ofi", "WEFT_INTERFACE": "lo"}

# Ranks, and how many to a node. With three or nine, allreduce must keep to one level.
LAYOUTS = [(6, 2), (6, 3), (12, 4), (16, 8), (18, 9), (32, 16)]
SHORT_FORM = {
    "barrier": [(6, 3)],
    "bcast": [(6, 3)],
    "gather": [(6, 2)],
    "reduce": [(4, 2)],
    "reproducible": [(6, 3), (12, 4)],
}


def test_results():
    for name, layouts in SHORT_FORM.items():
        test = program(f"tests/coll/{name}.c")
        for ranks, node_size in LAYOUTS if FULL else layouts:
            settings = NETWORK | {"WEFT_NODE_SIZE": str(node_size)}
            mpiexec("-n", ranks, test, **settings).succeeds()
            if FULL or name == "reduce":
                mpiexec("-n", ranks, test, **settings, TEST_STORED="1").succeeds()


def test_data_crosses_once_for_each_node():
    once = program("tests/coll/programs/once.c")
    for name, writers in ("bcast", [7]), ("allgather", [0, 4]):
        outcome = mpiexec("-n", 8, once, name, WEFT_NODE_SIZE="4", WEFT_VERBOSE="1", **NETWORK)
        writes = [rank["writes"] for rank in outcome.counts]
        assert writes == [rank in writers for rank in range(8)], outcome


def test_a_long_allreduce_in_one_level_leaves_room_for_its_sends():
    # This provider's packets are short, so no slice is sent at once.
    settings = {"WEFT_TRANSPORTS": "ofi", "FI_PROVIDER": "shm", "WEFT_NODE_SIZE": "7"}
    mpiexec("-n", 14, program("tests/coll/programs/once.c"), "allreduce", **settings).succeeds()


skip_without("ofi")
main()
