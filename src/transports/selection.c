/* Every process tries the fabrics in the same order, and all stop at the first that connects them
 * all. Those before it go on serving the pairs of processes that they do connect. */
#include "transports/selection.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/catalogue.h"
#include "transports/report.h"
#include "transports/shm/node.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <stdlib.h>

static const struct weft_setting_list *const order = &weft_settings.transports;

static bool shares_memory(int rank, int other)
{
    return rank == other || (order->items[0] == WEFT_TRANSPORTS_SHM &&
                             weft_job_node_of(rank) == weft_job_node_of(other));
}

static void check_agreement(void)
{
    uint64_t digest = (uint64_t)weft_settings.node_size << 1 | order->is_all;
    for (unsigned index = 0; index < order->count; index++)
        digest = digest << 4 | (1 + order->items[index]);
    if (!weft_directory_agree(digest))
        weft_fatal("WEFT_TRANSPORTS and WEFT_NODE_SIZE must be the same on every rank, but rank "
                   "%d has others",
                   weft_job.rank);
}

/* Returns whether it connects all processes. If not, the directory says why. */
static bool try_fabric(const struct weft_transport_entry *entry, struct weft_opening *opening)
{
    bool started = entry->fabric && weft_network_try(entry->fabric, entry->card, opening);
    if (!entry->fabric)
        snprintf(opening->why, sizeof opening->why, "%s", entry->absence);
    if (!started && !order->is_all)
        weft_fatal("WEFT_TRANSPORTS asks for %s, but on rank %d %s", entry->name, weft_job.rank,
                   opening->why);
    if (!started) {
        char text[WEFT_WHY_BYTES + 32];
        snprintf(text, sizeof text, "on rank %d %s", weft_job.rank, opening->why);
        weft_directory_state(WEFT_TOPIC_FABRIC + entry->card, text);
    }
    return weft_network_reaches_all(opening);
}

static const char *shortcoming(const struct weft_transport_entry *entry)
{
    const char *why = weft_directory_statement(WEFT_TOPIC_FABRIC + entry->card);
    return why ? why : "the ranks' adapters are on different networks";
}

static void tell_of_fallback(const struct weft_transport_entry *passed_over)
{
    if (weft_directory_state(WEFT_TOPIC_FALLBACK, ""))
        dprintf(STDERR_FILENO,
                "weft: rank %d has an RDMA adapter, but some messages go by TCP, which is slower. "
                "Not all can use %s: %s\n",
                weft_job.rank, passed_over->name, shortcoming(passed_over));
}

/* One process speaks, and the others wait to be ended with it. */
[[noreturn]] static void give_up(void)
{
    if (order->count == 1 && order->items[0] == WEFT_TRANSPORTS_SHM)
        weft_fatal("the job has several nodes, but WEFT_TRANSPORTS allows only shm");
    if (weft_job.rank != 0)
        weft_directory_meet(0);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (unsigned index = 0; index < order->count; index++) {
        const struct weft_transport_entry *entry = &weft_transport_catalogue[order->items[index]];
        if (order->items[index] != WEFT_TRANSPORTS_SHM)
            fprintf(out, "\n  %s: %s", entry->name, shortcoming(entry));
    }
    fclose(out);
    weft_fatal("no transport connects all of the job's nodes:%s", text);
}

static void try_fabrics(struct weft_selection *selection)
{
    const struct weft_transport_entry *with_adapter = nullptr;
    for (unsigned index = 0; index < order->count; index++) {
        if (order->items[index] == WEFT_TRANSPORTS_SHM)
            continue;
        const struct weft_transport_entry *entry = &weft_transport_catalogue[order->items[index]];
        struct weft_opening opening = {};
        if (try_fabric(entry, &opening)) {
            if (with_adapter && opening.traits.is_tcp)
                tell_of_fallback(with_adapter);
            return;
        }
        selection->shortcomings[order->items[index]] = shortcoming(entry);
        if (opening.saw_adapter && !with_adapter)
            with_adapter = entry;
    }
    give_up();
}

bool weft_transports_select(const struct weft_network_host *host)
{
    check_agreement();
    struct weft_selection selection = {.shares_memory = shares_memory};
    bool needs_network = !shares_memory(0, weft_job.size - 1);
    if (needs_network) {
        weft_network_start(host);
        try_fabrics(&selection);
    }
    weft_transports_report(&selection);
    return needs_network;
}

const struct weft_transport *weft_transport_to(int process)
{
    return shares_memory(weft_job.rank, process) ? &weft_shm_transport : &weft_network_transport;
}
