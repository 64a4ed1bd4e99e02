/* ranks: 1 */
/* Every rank sends to every rank, itself included, with far too few queue pairs. */
#include "network.h"

static const struct conditions fair = {};

static const struct conditions faulty = {
    .loss = 20,
    .doubling = 20,
    .replay = 20,
    .most_delay = 10 * MILLISECOND,
    .most_replay_delay = 2 * SECOND,
    .most_drain_time = 5 * MILLISECOND,
};

/* All begin with the next rank, so each rank's first offer is to one that is itself offering. */
static void exchange_all(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (int step = 1; step <= net.size; step++) {
            for (int from = 0; from < net.size; from++)
                post(from, (from + step) % net.size, 0);
            run_for(SERVICE);
        }
        run_for(random_below(SECOND));
    }
    settle(600 * SECOND);
    CHECK(net.fails == 0);
    for (int from = 0; from < net.size; from++)
        for (int to = 0; to < net.size; to++)
            CHECK(link_of(from, to, 0)->received == rounds);
}

static void all_at_once(const char *wire, struct conditions conditions, int nodes, size_t cap)
{
    begin(nodes, cap, conditions, 1);
    exchange_all(1);
    CHECK(net.early_deliveries > 0);
    printf("%d ranks, cap %zu, %s wire: %.2f s simulated, %ld opens, %ld datagrams\n", nodes, cap,
           wire, (double)net.last_delivery / SECOND, net.opens, net.datagrams);
    end();
}

static void with_no_idle_connection(unsigned short seed)
{
    begin(6, 2, faulty, seed);
    for (int from = 0; from < net.size; from++)
        for (int to = 0; to < net.size; to++)
            link_of(from, to, 0)->hot = true;
    exchange_all(2);
    end();
}

static void with_a_device_below_the_cap(unsigned short seed)
{
    begin(12, 1000, seed % 2 ? faulty : fair, seed);
    for (int i = 0; i < net.size; i++)
        net.nodes[i].device_limit = 2 + seed % 3;
    exchange_all(2);
    end();
}

/* On all ports, between processes that stop for a while, on devices that sometimes fail. */
static void at_random(unsigned short seed)
{
    struct conditions conditions = faulty;
    conditions.create_failure = conditions.attach_failure = 2;
    begin(2 + seed % 5, 2 + seed % 4, conditions, seed);
    for (int i = 0; i < 300; i++) {
        int from = (int)random_below(net.size), to = (int)random_below(net.size);
        post(from, to, chance(70) ? 0 : 1 + (int)random_below(PORTS - 1));
        if (chance(2))
            net.nodes[to].stopped_until = net.now + random_below(SECOND);
        run_for(random_below(20 * MILLISECOND));
    }
    settle(600 * SECOND);
    CHECK(net.fails == 0);
    end();
}

int main(void)
{
    int nodes = full ? 256 : 32;
    all_at_once("fair", fair, nodes, 2);
    all_at_once("faulty", faulty, nodes, 2);
    all_at_once("faulty", faulty, nodes, 16);
    for (int seed = 0; seed < sized(60, 3000); seed++) {
        with_no_idle_connection(seed);
        with_a_device_below_the_cap(seed);
        at_random(seed);
    }
}
