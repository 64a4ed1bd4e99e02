/* ranks: 1 */
/* faults: --ud-only --loss 100; none */
/* The loaded library and the guest's devices: a datagram follows the path to the port chosen. */
#include "../support/check.h"

#include "transports/verbs/device.h"
#include "util/settings.h"

#include <dlfcn.h>
#include <string.h>

enum { QUEUE_KEY = 7, HEADER_BYTES = 40, PAYLOAD = 1234 };

static char why[512];

/* A program that links the library gets each symbol's default version, and so must Weft. */
static void check_versions(void)
{
    CHECK(!weft_ibv_load());
    void *library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_NOLOAD);
#define IS_DEFAULT(prefix, name, version)                                                          \
    CHECK(dlsym(library, #prefix #name) == (void *)weft_ibv.name);
    WEFT_IBV_FUNCTIONS(IS_DEFAULT)
}

static bool open_as(const char *interface, struct weft_verbs_device *device)
{
    snprintf(weft_settings.interface, sizeof weft_settings.interface, "%s", interface);
    return weft_verbs_device_open(device, why, sizeof why);
}

static void check_choice(const char *interface, const char *name, const char *address)
{
    struct weft_verbs_device device;
    CHECK(open_as(interface, &device));
    CHECK(strcmp(device.name, name) == 0);
    CHECK(strcmp(weft_verbs_location_text(&device.location).text, address) == 0);
    CHECK(device.location.mtu == IBV_MTU_4096 && device.attributes.max_qp > 0);
    weft_verbs_device_close(&device);
}

struct end {
    struct weft_verbs_device device;
    struct ibv_pd *domain;
    struct ibv_cq *completions;
    struct ibv_qp *pair;
    struct ibv_mr *region;
    int buffer[HEADER_BYTES / sizeof(int) + 1];
};

static void open_end(struct end *end, const char *interface)
{
    CHECK(open_as(interface, &end->device));
    end->domain = weft_ibv.alloc_pd(end->device.context);
    end->completions = weft_ibv.create_cq(end->device.context, 4, nullptr, nullptr, 0);
    CHECK(end->domain && end->completions);
    end->region =
        weft_ibv.reg_mr(end->domain, end->buffer, sizeof end->buffer, IBV_ACCESS_LOCAL_WRITE);
    struct ibv_qp_init_attr shape = {.send_cq = end->completions,
                                     .recv_cq = end->completions,
                                     .cap = {1, 1, 1, 1, 0},
                                     .qp_type = IBV_QPT_UD};
    end->pair = weft_ibv.create_qp(end->domain, &shape);
    CHECK(end->region && end->pair);
    struct ibv_qp_attr step = {
        .qp_state = IBV_QPS_INIT, .port_num = end->device.port, .qkey = QUEUE_KEY};
    CHECK(!weft_ibv.modify_qp(end->pair, &step,
                              IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
    step.qp_state = IBV_QPS_RTR;
    CHECK(!weft_ibv.modify_qp(end->pair, &step, IBV_QP_STATE));
    step.qp_state = IBV_QPS_RTS;
    CHECK(!weft_ibv.modify_qp(end->pair, &step, IBV_QP_STATE | IBV_QP_SQ_PSN));
}

static void close_end(struct end *end)
{
    CHECK(!weft_ibv.destroy_qp(end->pair) && !weft_ibv.destroy_cq(end->completions));
    CHECK(!weft_ibv.dereg_mr(end->region) && !weft_ibv.dealloc_pd(end->domain));
    weft_verbs_device_close(&end->device);
}

static bool completes(struct end *end, double within_s)
{
    struct ibv_wc completion;
    for (double limit = now() + within_s; now() < limit; sleep_ms(1))
        if (ibv_poll_cq(end->completions, 1, &completion) == 1)
            return completion.status == IBV_WC_SUCCESS;
    return false;
}

static void check_datagram(const char *from, const char *to, bool lost)
{
    struct end sender = {.buffer = {PAYLOAD}}, receiver = {};
    open_end(&sender, from);
    open_end(&receiver, to);
    struct ibv_sge room = {(uintptr_t)receiver.buffer, sizeof receiver.buffer,
                           receiver.region->lkey};
    struct ibv_recv_wr receive = {.sg_list = &room, .num_sge = 1}, *bad_receive;
    CHECK(!ibv_post_recv(receiver.pair, &receive, &bad_receive));

    struct ibv_ah_attr path = weft_verbs_path(&sender.device, &receiver.device.location);
    struct ibv_ah *handle = weft_ibv.create_ah(sender.domain, &path);
    CHECK(handle);
    struct ibv_sge data = {(uintptr_t)sender.buffer, sizeof(int), sender.region->lkey};
    struct ibv_send_wr *bad_send, send = {.sg_list = &data,
                                          .num_sge = 1,
                                          .opcode = IBV_WR_SEND,
                                          .send_flags = IBV_SEND_SIGNALED,
                                          .wr.ud = {handle, receiver.pair->qp_num, QUEUE_KEY}};
    CHECK(!ibv_post_send(sender.pair, &send, &bad_send) && completes(&sender, 60));
    CHECK(completes(&receiver, lost ? 0.5 : 60) == !lost);
    CHECK(receiver.buffer[HEADER_BYTES / sizeof(int)] == (lost ? 0 : PAYLOAD));
    CHECK(!weft_ibv.destroy_ah(handle));
    close_end(&sender);
    close_end(&receiver);
}

int main(void)
{
    check_versions();
    check_choice("", "rxe0:1", "192.0.2.1");
    check_choice("rxe1", "rxe1:1", "192.0.2.2");
    check_choice("rxe1:1", "rxe1:1", "192.0.2.2");
    check_choice("veth1", "rxe1:1", "192.0.2.2");
    struct weft_verbs_device device;
    CHECK(!open_as("rxe1:2", &device));
    CHECK(strstr(why, "no usable port: rxe0:1 (veth0) is active, rxe1:1 (veth1) is active"));

    const char *faults = getenv("TEST_FAULTS");
    bool lost = faults && *faults;
    check_datagram("rxe0", "rxe1", lost);
    check_datagram("rxe0", "rxe0", lost);
    return 0;
}
