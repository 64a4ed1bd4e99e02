/* A receive that has matched an offer belongs to one thread at a time: the one that matched it,
 * then one that takes it from the lane's stack of fetches, then those that read its fragments. */
#include "progress/transfer.h"

#include "launch/peer_order.h"
#include "progress/checksum.h"
#include "progress/failure.h"
#include "progress/outlet.h"

/* One of this process's requests, named in a record. */
static struct weft_request *request_at(uint64_t address)
{
    struct weft_request *request = (struct weft_request *)(uintptr_t)address;
    weft_tsan_acquire_from_peers(request);
    return request;
}

/* The receive carries its own answer, so it is not done while the sender has yet to be told. */
static void answer(struct weft_endpoint *self, struct weft_request *receive, unsigned kind)
{
    receive->task.kind = (uint8_t)kind;
    receive->terms = (struct weft_terms){.send = receive->terms.send,
                                         .receive = (uintptr_t)receive,
                                         .bytes = receive->outcome.bytes};
    weft_outlet_submit(self, receive);
}

static void check_fetched(struct weft_request *receive)
{
    if (weft_unlikely(receive->check.is_due))
        weft_check_landed(receive, 0, receive->outcome.bytes);
}

/* As in struct weft_fetch. */
struct manner {
    bool attended, lazy;
};

/* Returns whether the fetch is out of the engine's hands. */
static bool run_fetch(struct weft_endpoint *self, struct weft_request *receive,
                      struct manner manner)
{
    struct weft_fetch fetch = {.process = receive->outlet->process,
                               .place = receive->terms.place,
                               .destination = &receive->buffer,
                               .bytes = receive->outcome.bytes,
                               .token = receive->terms.send,
                               .own_token = (uintptr_t)receive,
                               .attended = manner.attended,
                               .lazy = manner.lazy,
                               .progress = receive->fetch_progress};
    /* For a message from this process, the sender's thread wrote the bytes. */
    weft_tsan_acquire_from_peers((void *)(uintptr_t)receive->terms.send);
    enum weft_fetch_result result = receive->outlet->transport->fetch(&fetch);
    if (result == WEFT_FETCH_PENDING) {
        unsigned lane = receive->outlet->lane;
        receive->fetch_progress = fetch.progress;
        weft_stack_push(&weft_lanes[lane].receive.fetches, &receive->task.item.entry);
        weft_lane_announce(lane);
        weft_pager_call(weft_shared.doorway.pager, false);
    } else if (result == WEFT_FETCH_DONE_AND_REPORTED) {
        check_fetched(receive);
        weft_request_finish(receive);
    } else if (result == WEFT_FETCH_DONE) {
        check_fetched(receive);
        answer(self, receive, WEFT_FINISHED);
    } else if (result == WEFT_FETCH_REFUSED) {
        answer(self, receive, WEFT_PROCEED);
    }
    return result != WEFT_FETCH_PENDING;
}

void weft_transfer_negotiate(struct weft_endpoint *self, struct weft_request *receive,
                             const struct weft_inlet *inlet, unsigned kind,
                             const struct weft_key *key, const char *body)
{
    memcpy(&receive->terms, body, sizeof receive->terms);
    weft_transfer_describe(receive, key, receive->terms.bytes);
    weft_check_begin(receive, kind);

    unsigned plain = kind & WEFT_KIND_MASK;
    if (plain != WEFT_OFFER) {
        const char *payload = body + sizeof receive->terms;
        weft_wire_unpack(&receive->buffer, 0, payload, receive->outcome.bytes);
        if (weft_unlikely(receive->check.is_due))
            weft_check_whole(receive, payload);
    }
    if (plain == WEFT_WITH_TERMS) {
        weft_request_finish(receive);
        return;
    }
    receive->outlet = weft_outlet_back(self, inlet);
    weft_request_depend_on(receive, receive->outlet->lane);
    if (plain == WEFT_SYNCHRONOUS || receive->outcome.bytes == 0) {
        answer(self, receive, WEFT_FINISHED);
        return;
    }
    /* Ranks that take turns on the CPUs cannot count on running at once. */
    bool both_attend =
        weft_habit_attends(&self->habit) && kind & WEFT_ATTENDED && !weft_shared.crowded;
    receive->fetch_progress = nullptr;
    if (receive->terms.place)
        run_fetch(self, receive, (struct manner){.attended = both_attend, .lazy = true});
    else
        answer(self, receive, WEFT_PROCEED);
}

void weft_transfer_from_message(struct weft_endpoint *self, struct weft_request *receive,
                                struct weft_message *message)
{
    weft_transfer_begin(self, receive, message->inlet, message->task.kind, &message->key,
                        message->body, message->bytes);
    weft_message_free(self, message);
}

bool weft_transfer_run_fetches(struct weft_endpoint *self, struct weft_receive_half *half)
{
    if (!weft_failure_try_begin_copies())
        return false;
    bool any = false;
    for (ck_stack_entry_t *entry = weft_stack_take_in_order(&half->fetches), *next; entry;
         entry = next) {
        next = entry->next;
        struct weft_request *receive = (struct weft_request *)weft_item_of(entry);
        any |= run_fetch(self, receive, (struct manner){.attended = false, .lazy = false});
    }
    weft_failure_end_copies();
    return any;
}

void weft_transfer_finish(uint64_t address)
{
    struct weft_request *request = request_at(address);
    if (request->task.role != WEFT_ROLE_SEND)
        check_fetched(request);
    weft_request_finish(request);
}

bool weft_transfer_assist(void)
{
    /* Relaxed: a hint. */
    if (!atomic_load_explicit(weft_shared.doorway.fetchers, memory_order_relaxed) ||
        !weft_failure_try_begin_copies())
        return false;
    bool any = weft_shm_assist(weft_transfer_finish);
    weft_failure_end_copies();
    return any;
}

void weft_transfer_continue(struct weft_endpoint *self, struct weft_envelope *envelope,
                            unsigned kind)
{
    struct weft_terms terms;
    const char *body = weft_wire_body(envelope, kind, envelope->bytes);
    memcpy(&terms, body, sizeof terms);
    if (kind == WEFT_FINISHED) {
        weft_transfer_finish(terms.send);
    } else if (kind == WEFT_RETRACTED) {
        request_at(terms.send)->outcome.cancelled = true;
        weft_transfer_finish(terms.send);
    } else if (kind == WEFT_PROCEED) {
        struct weft_request *send = request_at(terms.send);
        send->task.kind = WEFT_FRAGMENT;
        send->terms = terms;
        weft_outlet_submit(self, send);
    } else {
        struct weft_request *receive = request_at(terms.receive);
        weft_wire_unpack(&receive->buffer, terms.place, body + sizeof terms, envelope->bytes);
        if (weft_unlikely(receive->check.is_due))
            weft_check_landed(receive, terms.place, envelope->bytes);
        if (terms.place + envelope->bytes == terms.bytes)
            weft_request_finish(receive);
    }
}
