#include "transports/psm2/endpoint.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/net/claim.h"
#include "transports/selection.h"
#include "util/fatal.h"
#include "util/settings.h"

#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define UNIT_PREFIX "hfi1_"

/* For a hardware context to come free. */
constexpr int64_t OPEN_TIMEOUT = 5 * WEFT_SECOND;

enum { ANY_UNIT = -1 };

struct weft_psm2_endpoint weft_psm2_endpoint;

/* ---- Opening ---- */

static bool has_adapter(void)
{
    glob_t devices;
    bool any = glob("/dev/hfi1*", GLOB_NOSORT, nullptr, &devices) == 0;
    globfree(&devices);
    return any;
}

/* False if WEFT_INTERFACE names something else. */
static bool find_unit(int *unit)
{
    const char *name = weft_settings.interface;
    *unit = ANY_UNIT;
    if (strncmp(name, UNIT_PREFIX, strlen(UNIT_PREFIX)) != 0)
        return !name[0];
    const char *digits = name + strlen(UNIT_PREFIX);
    size_t count = strspn(digits, "0123456789");
    *unit = (int)strtol(digits, nullptr, 10);
    return count > 0 && count < 4 && !digits[count];
}

static psm2_error_t open_on(int unit, uint64_t secret)
{
    /* Half of the secret, as for libfabric: the library keeps no secrets, and the tags need one. */
    psm2_uuid_t job = "----weft-psm2";
    memcpy(job, &(uint32_t){(uint32_t)(secret >> 32)}, sizeof(uint32_t));
    struct psm2_ep_open_opts options;
    weft_psm2.ep_open_opts_get_defaults(&options);
    options.unit = unit;
    options.timeout = OPEN_TIMEOUT;
    options.affinity = PSM2_EP_OPEN_AFFINITY_SKIP;

    /* With an adapter it starts a thread, which must not take the program's signals. */
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    struct weft_psm2_endpoint *own = &weft_psm2_endpoint;
    psm2_error_t error = weft_psm2.ep_open(job, &options, &own->handle, &own->id);
    pthread_sigmask(SIG_SETMASK, &former, nullptr);
    return error ? error
                 : weft_psm2.mq_init(own->handle, PSM2_MQ_ORDERMASK_ALL, nullptr, 0, &own->queue);
}

static bool refuse(struct weft_opening *opening, const char *why)
{
    snprintf(opening->why, sizeof opening->why, "%s", why);
    return false;
}

bool weft_psm2_endpoint_open(uint64_t secret, struct weft_opening *opening)
{
    int unit;
    if (!(opening->saw_adapter = has_adapter()))
        return refuse(opening, "there is no Omni-Path adapter (no /dev/hfi1*)");
    if (!find_unit(&unit))
        return refuse(opening, "WEFT_INTERFACE names no Omni-Path adapter, as hfi1_0 would");
    if (weft_psm2_is_claimed)
        return refuse(opening, "libfabric's psm2 provider has already taken libpsm2");
    if (!weft_psm2_load(opening->why))
        return false;
    weft_psm2_is_claimed = true;
    const char *device = unit == ANY_UNIT ? "any adapter" : weft_settings.interface;
    psm2_error_t error = open_on(unit, secret);
    if (error) {
        snprintf(opening->why, sizeof opening->why, "libpsm2 cannot open an endpoint on %s: %s",
                 device, weft_psm2.error_get_string(error));
        return false;
    }
    struct weft_card *card = &opening->card;
    card->reach = 1;
    memcpy(card->address, &weft_psm2_endpoint.id, sizeof(psm2_epid_t));
    snprintf(card->device, sizeof card->device, "PSM2 on %.32s",
             unit == ANY_UNIT ? "hfi1" : device);
    snprintf(card->location, sizeof card->location, "endpoint %" PRIx64, weft_psm2_endpoint.id);
    return true;
}

void weft_psm2_endpoint_close(int mode)
{
    weft_psm2.ep_close(weft_psm2_endpoint.handle, mode, 0);
}

/* ---- Connecting ---- */

static psm2_epid_t id_of(const struct weft_network *network, int process)
{
    psm2_epid_t id;
    memcpy(&id, weft_network_card(network, process)->address, sizeof id);
    return id;
}

bool weft_psm2_is_neighbour(const struct weft_network *network, int process)
{
    int shares = 0;
    weft_psm2.ep_epid_share_memory(weft_psm2_endpoint.handle, id_of(network, process), &shares);
    return shares;
}

static bool connect_peers(const struct weft_network *network, psm2_epaddr_t addresses[],
                          char why[WEFT_WHY_BYTES])
{
    size_t size = (size_t)weft_job.size;
    psm2_epid_t *ids = weft_allocate_zeroed(size, sizeof *ids);
    psm2_error_t *errors = weft_allocate_zeroed(size, sizeof *errors);
    int *wanted = weft_allocate_zeroed(size, sizeof *wanted);
    for (int process = 0; process < weft_job.size; process++) {
        ids[process] = id_of(network, process);
        wanted[process] = weft_network_card(network, process)->reach &&
                          weft_transport_to(process) == &weft_network_transport;
    }
    psm2_error_t error =
        weft_psm2.ep_connect(weft_psm2_endpoint.handle, weft_job.size, ids, wanted, errors,
                             addresses, weft_network_patience(network, weft_job.rank));
    if (error) {
        char peer[32] = "its peers";
        for (int process = weft_job.size - 1; process >= 0; process--)
            if (errors[process] == error)
                snprintf(peer, sizeof peer, "rank %d", process);
        snprintf(why, WEFT_WHY_BYTES, "libpsm2 cannot connect to %s: %s%s", peer,
                 weft_psm2.error_get_string(error),
                 error == PSM2_TIMEOUT ? " (see WEFT_CONNECT_TIMEOUT)" : "");
    }
    free(ids);
    free(errors);
    free(wanted);
    return !error;
}

static void answer_peers(void)
{
    weft_psm2.poll(weft_psm2_endpoint.handle);
}

/* Every peer has mapped the library's 4 MB file by now. A process that is killed would leave it. */
static void unlink_shared_memory(void)
{
    char name[64];
    snprintf(name, sizeof name, "/psm2_shm.%ld%016" PRIx64 "0", (long)getuid(),
             weft_psm2_endpoint.id);
    shm_unlink(name);
}

psm2_epaddr_t *weft_psm2_endpoint_connect(struct weft_network *network,
                                          struct weft_opening *opening)
{
    weft_directory_publish(network->card, &opening->card, sizeof opening->card);
    if (!weft_directory_meet(opening->card.reach))
        return nullptr;
    if (!opening->card.reach) {
        weft_directory_meet(0);
        return nullptr;
    }
    psm2_epaddr_t *addresses = weft_allocate_zeroed((size_t)weft_job.size, sizeof(psm2_epaddr_t));
    bool has_failed = !connect_peers(network, addresses, opening->why);
    bool any_has_failed = weft_directory_meet_serving(has_failed, answer_peers);
    unlink_shared_memory();
    if (!any_has_failed)
        return addresses;

    /* The endpoint stays open: to close one that is half connected fails an assertion too. */
    if (!has_failed)
        refuse(opening, "libpsm2 has connected, but on another rank it has not");
    weft_directory_publish(network->card, &(struct weft_card){}, sizeof(struct weft_card));
    free((void *)addresses);
    return nullptr;
}

/* ---- For weft-info ---- */

static uint32_t ask_about(psm2_info_query_t query, uint32_t unit)
{
    uint32_t answer = 0;
    weft_psm2.info_query(query, &answer, query == PSM2_INFO_QUERY_NUM_UNITS ? 0 : 1,
                         &(psm2_info_query_arg_t){.unit = unit});
    return answer;
}

/* It does not finalize the library, which libfabric's survey may then need. */
void weft_psm2_survey(FILE *out)
{
    struct weft_opening opening = {};
    if (weft_psm2_endpoint_open((uint64_t)getpid() << 32, &opening)) {
        weft_psm2_endpoint_close(PSM2_EP_CLOSE_GRACEFUL);
        fprintf(out, "    Can start, with one endpoint for each rank.\n");
    } else {
        fprintf(out, "    Cannot start: %s.\n", opening.why);
    }
    uint32_t units = weft_psm2_is_claimed ? ask_about(PSM2_INFO_QUERY_NUM_UNITS, 0) : 0;
    weft_psm2_is_claimed = false; /* a job could have either route */
    /* The library gives -1 for what it cannot read. */
    for (uint32_t unit = 0; (int32_t)unit < (int32_t)units; unit++) {
        if ((int32_t)ask_about(PSM2_INFO_QUERY_UNIT_STATUS, unit) > 0)
            fprintf(out, "    " UNIT_PREFIX "%u: active, %d of %d contexts free\n", unit,
                    (int)ask_about(PSM2_INFO_QUERY_NUM_FREE_CONTEXTS, unit),
                    (int)ask_about(PSM2_INFO_QUERY_NUM_CONTEXTS, unit));
        else
            fprintf(out, "    " UNIT_PREFIX "%u: no active port\n", unit);
    }
}
