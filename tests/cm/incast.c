/* ranks: 1 */
/* Many peers connect to one at the same instant, and overrun its receive queue. */
#include "network.h"

#include <malloc.h>

enum { HUB = 0, CAP = 1024 };

static double heap_bytes(void)
{
    return (double)mallinfo2().uordblks;
}

/* Ends the hub, to see what it frees. */
static double bytes_of_hub(void)
{
    double before = heap_bytes();
    stop_manager(&net.nodes[HUB]);
    return before - heap_bytes();
}

/* Returns what the hub's manager then holds. */
static double incast(int peers, size_t cap)
{
    begin(peers + 1, cap, (struct conditions){.loss = 5, .most_delay = 100 * MICROSECOND}, 1);
    double began = seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (int peer = 1; peer <= peers; peer++)
        post(peer, HUB, 0);
    settle(60 * SECOND);
    double cpu = seconds(CLOCK_PROCESS_CPUTIME_ID) - began;

    CHECK(net.fails == 0 && net.overruns > peers / 2);
    CHECK(net.nodes[HUB].held == (cap < (size_t)peers ? cap : (size_t)peers));
    for (int peer = 1; peer <= peers; peer++)
        CHECK(link_of(HUB, peer, 0)->received == 1 && link_of(peer, HUB, 0)->opens == 1);
    CHECK(net.datagrams < 30L * peers);
    printf("%d peers, cap %zu: all served in %.2f s and quiet in %.2f s simulated, %.1f s of CPU; "
           "%.1f datagrams a peer, %.1f of them overrun\n",
           peers, cap, (double)net.last_delivery / SECOND, (double)net.now / SECOND, cpu,
           (double)net.datagrams / peers, (double)net.overruns / peers);
    double bytes = bytes_of_hub();
    end();
    return bytes;
}

static double bytes_of_unused_manager(int peers)
{
    enum { COPIES = 1000 }; /* so that malloc's caches do not count */
    static struct weft_cm *copies[COPIES];
    net.size = peers + 1;
    double before = heap_bytes();
    for (int i = 0; i < COPIES; i++)
        copies[i] = create_manager(&(struct node){.cap = CAP});
    double bytes = (heap_bytes() - before) / COPIES;
    for (int i = 0; i < COPIES; i++)
        weft_cm_destroy(copies[i]);
    return bytes;
}

int main(void)
{
    int peers = sized(20000, 100000);
    double unused = bytes_of_unused_manager(peers);
    double connected = incast(peers, (size_t)peers) / peers;
    double capped = incast(peers, CAP);
    if (native)
        printf("%.0f bytes with no peer used, %.0f for each connected peer, %.0f in all after the "
               "capped incast\n",
               unused, connected, capped);
    DEMAND(unused < 512, "unused peers cost memory");
    DEMAND(connected > 50 && connected < 200, "a connected peer costs %.0f bytes", connected);
    DEMAND(capped < 200 * CAP, "closed connections cost memory");
    return unmet;
}
