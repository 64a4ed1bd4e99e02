/* ranks: 1 */
/* The manager's decisions, one at a time: whom it blames, retries, closes and refuses. */
#include "network.h"

#include <limits.h>

enum { A, B, C, D, E };

static const struct conditions impatient = {.patience = 5 * SECOND};

static bool has_failed(const struct link *link, enum weft_cm_fault fault)
{
    return link->fails == 1 && link->fault == fault && link->stage == NONE;
}

static struct link *establish(int from, int to, int port)
{
    struct link *link = post(from, to, port);
    settle(SECOND);
    CHECK(link->stage == OPEN);
    return link;
}

static void a_connection_takes_three_datagrams_and_wishes_take_none(void)
{
    begin(2, 2, impatient, 0);
    post(A, B, 0);
    struct link *link = establish(A, B, 0);
    weft_cm_connect(net.nodes[A].cm, link->key, net.now);
    settle(SECOND);
    CHECK(net.datagrams == 3 && net.last_number == 2 && far_end(link)->received == 2);
    end();
}

static void both_connect_at_once(void)
{
    begin(2, 2, impatient, 0);
    post(B, A, 0);
    establish(A, B, 0);
    CHECK(net.last_number == 2);
    end();
}

static void one_connects_to_itself(void)
{
    begin(1, 2, impatient, 0);
    CHECK(establish(A, A, 0)->received == 1 && net.last_number == 1);
    end();
}

static void a_dead_peer_is_given_up(void)
{
    begin(2, 2, impatient, 0);
    net.nodes[B].dead = true;
    struct link *link = post(A, B, 0);
    settle(10 * SECOND);
    CHECK(has_failed(link, WEFT_CM_UNREACHABLE));
    CHECK(link->failed_at >= 5 * SECOND && link->failed_at < 6500 * MILLISECOND);
    CHECK(net.datagrams >= 10 && net.datagrams <= 15);
    end();
}

static void a_peer_that_is_dead_at_the_close_holds_up_nobody(void)
{
    begin(4, 2, impatient, 0);
    struct link *link = establish(A, B, 0);
    establish(A, C, 0);
    net.nodes[B].dead = true;
    post(A, D, 0);
    run_for(200 * MILLISECOND);
    CHECK(link->stage == DRAINING && link_of(D, A, 0)->received == 1);
    settle(10 * SECOND);
    CHECK(has_failed(link, WEFT_CM_UNREACHABLE));
    end();
}

static void a_peer_that_starts_late_is_not_blamed(void)
{
    begin(2, 2, impatient, 0);
    net.nodes[B].starts_at = 100 * SECOND;
    post(A, B, 0);
    settle(101 * SECOND);
    CHECK(net.fails == 0 && net.last_delivery < 100 * SECOND + 50 * MILLISECOND);
    end();
}

static void a_stopped_owner_blames_nobody(void)
{
    begin(2, 2, impatient, 0);
    net.conditions.loss = 100;
    post(A, B, 0);
    run_for(2 * SECOND);
    net.nodes[A].stopped_until = 1000 * SECOND;
    net.conditions.loss = 0;
    settle(1010 * SECOND);
    CHECK(net.fails == 0 && link_of(B, A, 0)->received == 1);
    end();
}

/* B's room is taken by a close and an offer, both to peers that take their time. */
static void a_busy_peer_is_not_blamed(void)
{
    begin(4, 2, impatient, 0);
    establish(B, C, 0);
    net.conditions.most_drain_time = 1000 * SECOND;
    net.nodes[D].starts_at = 3000 * SECOND;
    post(B, D, 0);
    run_for(MILLISECOND);
    post(A, B, 0);
    run_for(20 * SECOND);
    CHECK(link_of(A, B, 0)->stage == CREATED);
    settle(10000 * SECOND);
    CHECK(net.fails == 0 && link_of(B, A, 0)->received == 1);
    end();
}

static void failures_of_the_device(int culprit, bool in_attach, int failures)
{
    begin(2, 2, impatient, 0);
    struct node *node = &net.nodes[culprit];
    *(in_attach ? &node->attach_failures : &node->create_failures) = failures;
    struct link *link = post(A, B, 0);
    settle(10 * SECOND);
    if (failures == INT_MAX)
        CHECK(has_failed(link, culprit == A ? WEFT_CM_NO_LOCAL_QUEUE_PAIR
                                            : WEFT_CM_NO_REMOTE_QUEUE_PAIR));
    else
        CHECK(link->stage == OPEN && !link->fails);
    CHECK(!far_end(link)->fails);
    end();
}

static void a_full_device_gets_room_and_the_cap_returns(void)
{
    begin(5, 100, impatient, 0);
    net.nodes[A].device_limit = 2;
    struct link *oldest = establish(A, B, 0);
    establish(A, C, 0);
    establish(A, D, 0);
    CHECK(oldest->stage == NONE && net.nodes[A].held == 2);
    net.nodes[A].device_limit = SIZE_MAX;
    establish(A, E, 0);
    CHECK(net.nodes[A].held == 3);
    end();
}

static void the_cap_returns_even_while_many_wait(void)
{
    begin(1000, 1000, impatient, 0);
    net.nodes[A].create_failures = 1;
    for (int peer = 1; peer < net.size; peer++)
        post(A, peer, 0);
    settle(60 * SECOND);
    CHECK(net.fails == 0 && net.nodes[A].held > 500);
    end();
}

static void idle_connections_are_closed_first(void)
{
    begin(200, 3, impatient, 0);
    struct link *busy[] = {establish(A, B, 0), establish(A, C, 0)};
    busy[0]->hot = busy[1]->hot = true;
    for (int peer = D; peer < net.size; peer++)
        post(peer, A, 0);
    settle(60 * SECOND);
    CHECK(net.fails == 0 && busy[0]->stage == OPEN && busy[1]->stage == OPEN);
    end();
}

static void a_busy_connection_yields_only_to_the_starving(void)
{
    begin(4, 2, impatient, 0);
    establish(A, B, 0)->hot = true;
    establish(A, C, 0)->hot = true;
    struct link *link = post(A, D, 0);
    run_for(40 * MILLISECOND);
    CHECK(link->stage == NONE);
    run_for(20 * MILLISECOND);
    CHECK(link->stage == OPEN && net.nodes[A].held == 2);
    end();
}

static void higher_ports_are_refused_and_close_nothing(void)
{
    begin(3, 2, impatient, 0);
    struct link *base = establish(A, B, 0), *extra = establish(A, B, 1);
    struct link *from_full = post(A, C, 1), *to_full = post(C, B, 2);
    settle(SECOND);
    CHECK(has_failed(from_full, WEFT_CM_NO_LOCAL_QUEUE_PAIR));
    CHECK(has_failed(to_full, WEFT_CM_NO_REMOTE_QUEUE_PAIR));
    CHECK(base->stage == OPEN && extra->stage == OPEN && net.opens == 4);
    end();
}

static void a_wish_during_a_close_holds_for_the_next_connection(void)
{
    begin(4, 2, impatient, 0);
    struct link *link = establish(A, B, 0);
    establish(A, C, 0);
    post(A, D, 0);
    for (int i = 0; i < 100000 && link->stage != DRAINING; i++)
        run_for(MICROSECOND);
    CHECK(link->stage == DRAINING);
    weft_cm_connect(net.nodes[A].cm, link->key, net.now);
    settle(SECOND);
    CHECK(link->opens == 2);
    end();
}

static void a_manager_may_end_at_any_moment(void)
{
    for (int64_t moment = 0; moment < 30 * MILLISECOND; moment += 137 * MICROSECOND) {
        begin(5, 2, (struct conditions){.most_delay = MILLISECOND}, 0);
        for (int peer = A; peer <= E; peer++)
            post(peer, A, 0);
        run_for(moment);
        end(); /* which checks that no queue pair is left */
    }
}

int main(void)
{
    a_connection_takes_three_datagrams_and_wishes_take_none();
    both_connect_at_once();
    one_connects_to_itself();
    a_dead_peer_is_given_up();
    a_peer_that_is_dead_at_the_close_holds_up_nobody();
    a_peer_that_starts_late_is_not_blamed();
    a_stopped_owner_blames_nobody();
    a_busy_peer_is_not_blamed();
    for (int culprit = A; culprit <= B; culprit++) {
        for (int in_attach = 0; in_attach < 2; in_attach++) {
            failures_of_the_device(culprit, in_attach, 7);
            failures_of_the_device(culprit, in_attach, INT_MAX);
        }
    }
    a_full_device_gets_room_and_the_cap_returns();
    the_cap_returns_even_while_many_wait();
    idle_connections_are_closed_first();
    a_busy_connection_yields_only_to_the_starving();
    higher_ports_are_refused_and_close_nothing();
    a_wish_during_a_close_holds_for_the_next_connection();
    a_manager_may_end_at_any_moment();
}
