"""With no setting, two nodes find the Ethernet link that joins them."""

import sys

from harness import MPIEXEC, ROOT, SKIP, main, program, run

OWN_NAMESPACES = "unshare", "--net", "--mount"
if run(*OWN_NAMESPACES, "true").status:
    print("this needs to make namespaces")
    sys.exit(SKIP)


def on_two_nodes(plan, **settings):
    script = ROOT / "tests/ofi/programs/two_nodes.sh"
    job = MPIEXEC, program("tests/support/programs/everyone.c"), 2, 20
    return run(*OWN_NAMESPACES, "bash", script, plan, *job, WEFT_VERBOSE="on", **settings)


def check_choice(plan, *places):
    outcome = on_two_nodes(plan)
    assert outcome.status == 0 and all(place in outcome.err for place in places), outcome


def test_a_link_that_leads_nowhere_and_a_container_bridge_are_passed_over():
    check_choice("direct", " on wire")


def test_nodes_on_different_subnets_go_through_their_router():
    check_choice("routed", " on uplink")


def test_a_bridge_serves_where_nothing_else_does():
    check_choice("bridged", " on br0")


def test_nodes_that_nothing_joins_say_so():
    on_two_nodes("apart").fails(1, "ofi: .* no address of rank 0 .* 10.1.0.1 172.17.0.1$")


def test_an_interface_that_was_asked_for_is_the_only_one_tried():
    on_two_nodes("direct", WEFT_INTERFACE="island").fails(1, "ofi: .* it has 10.1.0.1$")


main()
