#include "transports/selection.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/network.h"
#include "transports/shm/node.h"
#include "util/fatal.h"
#include "util/settings.h"

static bool shares_memory(int rank, int other)
{
    return rank == other || (weft_settings.transports & WEFT_TRANSPORTS_SHM &&
                             weft_job_node_of(rank) == weft_job_node_of(other));
}

const struct weft_fabric *weft_select_fabric(void)
{
    if (!weft_directory_agree((uint64_t)weft_settings.node_size << 32 | weft_settings.transports))
        weft_fatal("WEFT_TRANSPORTS and WEFT_NODE_SIZE must be the same on every rank, but rank "
                   "%d has others",
                   weft_job.rank);
    if (shares_memory(0, weft_job.size - 1))
        return NULL;
    if (!(weft_settings.transports & WEFT_TRANSPORTS_VERBS))
        weft_fatal("the job has several nodes, but WEFT_TRANSPORTS allows only shm; add verbs");
#ifdef WEFT_HAS_VERBS
    return &weft_verbs_fabric;
#else
    weft_fatal("the job needs verbs, but Weft was built without them; install libibverbs-dev, "
               "and configure it again");
#endif
}

const struct weft_transport *weft_transport_to(int process)
{
    return shares_memory(weft_job.rank, process) ? &weft_shm_transport : &weft_network_transport;
}
