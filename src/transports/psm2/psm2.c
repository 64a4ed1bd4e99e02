/* The fabric on libpsm2: its start and end, the receives that it posts, and their completions. */
#include "launch/directory.h"
#include "launch/job.h"
#include "transports/psm2/pipe.h"
#include "util/fatal.h"
#include "util/sanitizer.h"

#include <stdlib.h>

/* The library keeps a copy of a frame that finds none posted. */
enum { RECEIVES = 32 };

/* A receive for one write. */
struct landing {
    enum weft_psm2_role role;
    psm2_mq_req_t request; /* PSM2_MQ_REQINVALID once the write has landed */
};

static struct weft_psm2_operation *receives;
static uint64_t secret;

/* Keys count up from the secret, so they are as random as it is, and none comes twice. */
static uint64_t last_key;

static void check(psm2_error_t error, const char *what)
{
    if (error > PSM2_OK_NO_PROGRESS)
        weft_fatal("rank %d cannot %s libpsm2: %s", weft_job.rank, what,
                   weft_psm2.error_get_string(error));
}

static psm2_mq_req_t post_receive(uint64_t key, void *start, size_t bytes, void *context)
{
    psm2_mq_tag_t tag = weft_psm2_tag(key, 0), mask = weft_psm2_tag(UINT64_MAX, 0);
    psm2_mq_req_t request;
    check(weft_psm2.mq_irecv2(weft_psm2_endpoint.queue, PSM2_MQ_ANY_ADDR, &tag, &mask, 0, start,
                              (uint32_t)bytes, context, &request),
          "receive from");
    return request;
}

static void await_frame(struct weft_psm2_operation *receive)
{
    receive->role = WEFT_PSM2_RECEIVE;
    post_receive(secret, receive->bytes, sizeof receive->bytes, receive);
}

/* ---- Exposed memory ---- */

/* What a write reads needs nothing done to it. */
static struct landing no_landing;

static struct weft_region expose(void *start, size_t bytes, bool writable)
{
    if (!writable)
        return (struct weft_region){.handle = &no_landing};
    struct landing *landing = weft_allocate(sizeof *landing);
    *landing = (struct landing){WEFT_PSM2_LANDING, post_receive(++last_key, start, bytes, landing)};
    return (struct weft_region){landing, {.key = last_key}};
}

static void withdraw(struct weft_region region)
{
    struct landing *landing = region.handle;
    if (landing == &no_landing)
        return;
    /* The peer has sent packets in place of a write. */
    if (landing->request != PSM2_MQ_REQINVALID) {
        check(weft_psm2.mq_cancel(&landing->request), "cancel a receive in");
        weft_psm2.mq_test2(&landing->request, nullptr);
    }
    free(landing);
}

/* ---- Completions ---- */

static void complete(const psm2_mq_status2_t *status)
{
    struct weft_psm2_operation *operation = status->context;
    switch (*(enum weft_psm2_role *)status->context) {
    case WEFT_PSM2_SEND:
        weft_psm2_pipe_complete_send(operation, status->error_code);
        break;
    case WEFT_PSM2_RECEIVE:
        weft_psm2_pipe_receive(status, (const struct weft_psm2_frame *)operation->bytes);
        await_frame(operation);
        break;
    default:
        ((struct landing *)status->context)->request = PSM2_MQ_REQINVALID;
        weft_psm2_pipe_receive(status, nullptr);
    }
}

/* With nothing complete, the library polls. So the last look also sends what earlier ones owe. */
static bool take_completion(psm2_mq_status2_t *status)
{
    psm2_mq_req_t request;
    weft_tsan_begin_copy();
    bool any = weft_psm2.mq_ipeek2(weft_psm2_endpoint.queue, &request, nullptr) == PSM2_OK;
    weft_tsan_end_copy();
    return any && weft_psm2.mq_test2(&request, status) == PSM2_OK;
}

static int poll_port(struct weft_port *)
{
    /* Only this call tells of errors, and of a transfer that moves but has not ended. */
    weft_tsan_begin_copy();
    psm2_error_t progress = weft_psm2.poll(weft_psm2_endpoint.handle);
    weft_tsan_end_copy();
    check(progress, "poll");
    int count = progress == PSM2_OK;
    for (psm2_mq_status2_t status; count < WEFT_POLL_BATCH && take_completion(&status); count++)
        complete(&status);
    return count;
}

/* ---- Start and end ---- */

static bool start(struct weft_network *network, struct weft_opening *opening)
{
    last_key = secret = weft_directory_secret();
    weft_psm2_endpoint_open(secret, opening);
    psm2_epaddr_t *addresses = weft_psm2_endpoint_connect(network, opening);
    if (!addresses)
        return false;
    weft_psm2_pipes_start(network, addresses, secret);
    free((void *)addresses);
    receives = weft_allocate_zeroed(RECEIVES, sizeof *receives);
    for (size_t index = 0; index < RECEIVES; index++)
        await_frame(&receives[index]);
    opening->traits = (struct weft_fabric_traits){.most_runs = 1,
                                                  .least_exposed = WEFT_PACKET_PAYLOAD,
                                                  .descriptor = -1,
                                                  .writes_whole = true};
    weft_port_equip(&network->ports[WEFT_BASE_PORT], &weft_psm2_endpoint);
    return true;
}

static void stop(void)
{
    weft_psm2_endpoint_close(PSM2_EP_CLOSE_GRACEFUL);
    weft_psm2.finalize();
    weft_psm2_pipes_stop();
    free(receives);
}

static void halt(void)
{
    weft_psm2_endpoint_close(PSM2_EP_CLOSE_FORCE);
}

/* Nothing is held back. */
static void flush(struct weft_route *)
{
}

const struct weft_fabric weft_psm2_fabric = {
    .survey = weft_psm2_survey,
    .start = start,
    .stop = stop,
    .halt = halt,
    .connect = weft_psm2_connect,
    .reserve = weft_psm2_reserve,
    .send = weft_psm2_send,
    .write = weft_psm2_write,
    .flush = flush,
    .settle = weft_psm2_settle,
    .poll = poll_port,
    .expose = expose,
    .withdraw = withdraw,
};
