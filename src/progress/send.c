/* Starting a send. A small one that finds room is written straight into its link, and needs no
 * request. On a lane that the thread owns, that takes no atomic instruction and no fence. */
#include "progress/checksum.h"
#include "progress/outlet.h"
#include "progress/routine.h"
#include "progress/widen.h"

static struct weft_key key_of(const struct weft_context *context, int tag)
{
    struct weft_key key = context->key;
    key.tag = tag;
    return key;
}

static unsigned lane_of(const struct weft_context *context, bool wide, int tag)
{
    uint64_t id = context->key.context;
    return wide ? weft_lane_of_slice(id, weft_slice_of(tag)) : weft_home_of(id);
}

/* A quick try calls no function on its way to success, so its caller saves few registers. */
enum effort { QUICK, THOROUGH };

/* Inside the guard. `checksum` is null unless the kind has terms. */
WEFT_INLINE bool write_eagerly(enum effort effort, struct weft_outlet *outlet, unsigned kind,
                               struct weft_key key, uint64_t stamp,
                               const struct weft_buffer *buffer, const uint32_t *checksum)
{
    size_t bytes = buffer->bytes, span = weft_wire_span(kind, bytes);
    if (weft_unlikely(outlet->backlog ||
                      bytes > (checksum ? outlet->largest_payload : outlet->largest_eager)))
        return false;
    if (weft_unlikely(!weft_link_has_room(&outlet->writer, span)) &&
        (effort == QUICK || !weft_outlet_make_room(outlet, span)))
        return false;
    if (weft_unlikely(weft_outlet_is_throttled(outlet)))
        return false;
    struct weft_envelope *envelope;
    char *body = weft_outlet_begin(outlet, &envelope, kind, key, stamp, bytes);
    if (checksum) {
        struct weft_terms terms = weft_terms_unanswered(bytes, *checksum);
        body = mempcpy(body, &terms, sizeof terms);
    }
    weft_wire_pack(&outlet->copier, body, buffer, 0, bytes);
    weft_outlet_commit(outlet, envelope, kind, bytes, true);
    if (kind & WEFT_STAMPED)
        weft_outlet_tally(outlet);
    return true;
}

static struct weft_request *new_send(struct weft_endpoint *self, struct weft_outlet *outlet,
                                     unsigned kind, struct weft_key key, uint64_t stamp,
                                     const struct weft_buffer *buffer, const uint32_t *checksum,
                                     struct weft_routine *routine)
{
    struct weft_request *request = weft_request_new(self, WEFT_ROLE_SEND, key, buffer);
    weft_request_assign(request, routine);
    if (buffer->bytes > outlet->largest_payload && weft_habit_attends(&self->habit))
        kind |= WEFT_ATTENDED;
    request->task.kind = (uint8_t)kind;
    request->stamp = stamp;
    request->outlet = outlet;
    request->check.checksum = checksum ? *checksum : 0;
    weft_request_depend_on(request, outlet->lane);
    return request;
}

/* Any send, from any state of its lane. `checksum` is null unless the kind says that it has one. */
WEFT_INLINE struct weft_request *dispatch(struct weft_context *context,
                                          const struct weft_buffer *buffer, int process, int tag,
                                          unsigned kind, const uint32_t *checksum,
                                          struct weft_routine *routine)
{
    struct weft_endpoint *self = weft_self();
    struct weft_key key = key_of(context, tag);
    for (;;) {
        uint64_t generation = weft_widened(context), stamp = 0;
        unsigned lane = lane_of(context, generation, tag);
        struct weft_outlet *outlet = weft_outlet_to(self, process, lane);
        struct weft_guard *guard = &weft_lanes[lane].send.guard;
        if (generation) {
            if (!weft_widen_is_gated(outlet, context, generation))
                weft_widen_gate(self, outlet, context);
            kind |= WEFT_STAMPED;
            stamp = weft_stamp(self);
        }
        weft_race_window();

        if (!weft_guard_enter(self, guard)) {
            struct weft_request *request =
                new_send(self, outlet, kind, key, stamp, buffer, checksum, routine);
            /* Once it is posted, the message may arrive and the program destroy the context. */
            weft_table_enter();
            weft_outlet_post(self, request);
            if (!generation)
                weft_widen_cover_late_send(context);
            weft_table_leave();
            return request;
        }
        if (!generation) {
            weft_widen_observe(self, context);
            if (weft_widened(context)) {
                weft_guard_leave(self, guard);
                continue;
            }
        }
        struct weft_request *request = nullptr;
        if ((kind & WEFT_KIND_MASK) != (checksum ? WEFT_WITH_TERMS : WEFT_EAGER) ||
            !write_eagerly(THOROUGH, outlet, kind, key, stamp, buffer, checksum)) {
            request = new_send(self, outlet, kind, key, stamp, buffer, checksum, routine);
            weft_outlet_queue(request);
        }
        weft_guard_leave(self, guard);
        return request;
    }
}

static WEFT_NOINLINE struct weft_request *
start_checksummed(struct weft_context *context, const struct weft_buffer *buffer, int process,
                  int tag, unsigned kind, uint32_t checksum, struct weft_routine *routine)
{
    kind = (kind == WEFT_EAGER ? WEFT_WITH_TERMS : kind) | WEFT_CHECKSUMMED;
    return dispatch(context, buffer, process, tag, kind, &checksum, routine);
}

static WEFT_NOINLINE struct weft_request *start(struct weft_context *context,
                                                const struct weft_buffer *buffer, int process,
                                                int tag, unsigned kind,
                                                struct weft_routine *routine)
{
    if (weft_checksums_are_on())
        return start_checksummed(context, buffer, process, tag, kind, weft_checksum_of(buffer),
                                 routine);
    return dispatch(context, buffer, process, tag, kind, nullptr, routine);
}

/* The usual case: this thread has used the link before, owns its lane, and finds room. */
WEFT_INLINE bool send_as_owner(enum effort effort, struct weft_endpoint *self,
                               struct weft_context *context, uint64_t generation,
                               const struct weft_buffer *buffer, int process, int tag)
{
    unsigned lane = lane_of(context, generation, tag);
    struct weft_outlet *outlet = weft_outlet_cached(self, process, lane);
    if (weft_unlikely(!outlet || (generation && !weft_widen_is_gated(outlet, context, generation))))
        return false;
    struct weft_guard *guard =
        generation ? &weft_lanes[lane].send.guard : &context->home->send.guard;
    uint64_t stamp = generation ? weft_stamp(self) : 0;
    if (!weft_guard_enter_as_owner(self, guard))
        return false;
    bool sent = weft_likely(generation || !weft_widened(context)) &&
                write_eagerly(effort, outlet, generation ? WEFT_EAGER | WEFT_STAMPED : WEFT_EAGER,
                              key_of(context, tag), stamp, buffer, nullptr);
    weft_guard_leave_as_owner(self, guard);
    return sent;
}

/* The buffer comes in registers, so that the quick try need not store it. */
static WEFT_NOINLINE struct weft_request *start_standard(struct weft_context *context, void *base,
                                                         size_t bytes, struct weft_layout *layout,
                                                         int process, int tag)
{
    struct weft_buffer buffer = {base, bytes, layout};
    struct weft_endpoint *self = weft_self();
    uint64_t generation = weft_widened(context);
    /* Twice, so that a narrow send is compiled without the stamp. */
    bool sent;
    if (!generation)
        sent = send_as_owner(THOROUGH, self, context, 0, &buffer, process, tag);
    else
        sent = send_as_owner(THOROUGH, self, context, generation, &buffer, process, tag);
    return weft_likely(sent) ? nullptr : start(context, &buffer, process, tag, WEFT_EAGER, nullptr);
}

WEFT_LINK_INLINE struct weft_request *weft_send_start(struct weft_context *context,
                                                      const struct weft_buffer *buffer,
                                                      int destination, int tag)
{
    int process = context->processes[destination];
    struct weft_endpoint *self = weft_thread_endpoint;
    if (weft_likely(weft_buffer_is_short(buffer) && self && !weft_widened(context) &&
                    send_as_owner(QUICK, self, context, 0, buffer, process, tag)))
        return nullptr;
    return start_standard(context, buffer->base, buffer->bytes, buffer->layout, process, tag);
}

struct weft_request *weft_send_start_synchronous(struct weft_context *context,
                                                 const struct weft_buffer *buffer, int destination,
                                                 int tag)
{
    return start(context, buffer, context->processes[destination], tag, WEFT_SYNCHRONOUS, nullptr);
}

struct weft_request *weft_send_start_copy(struct weft_context *context,
                                          const struct weft_buffer *copy,
                                          const struct weft_buffer *original, int destination,
                                          int tag)
{
    if (!weft_checksums_are_on())
        return weft_send_start(context, copy, destination, tag);
    return start_checksummed(context, copy, context->processes[destination], tag, WEFT_EAGER,
                             weft_checksum_of(original), nullptr);
}

struct weft_request *weft_send_start_damaged_for(struct weft_routine *routine,
                                                 struct weft_context *context,
                                                 const struct weft_buffer *buffer, int destination,
                                                 int tag)
{
    return start_checksummed(context, buffer, context->processes[destination], tag, WEFT_EAGER,
                             ~weft_checksum_of(buffer), routine);
}

struct weft_request *weft_send_start_damaged(struct weft_context *context,
                                             const struct weft_buffer *buffer, int destination,
                                             int tag)
{
    return weft_send_start_damaged_for(nullptr, context, buffer, destination, tag);
}

struct weft_request *weft_send_start_for(struct weft_routine *routine, struct weft_context *context,
                                         const struct weft_buffer *buffer, int destination, int tag)
{
    struct weft_endpoint *self = weft_self();
    int process = context->processes[destination];
    struct weft_request *request = send_as_owner(THOROUGH, self, context, 0, buffer, process, tag)
                                       ? nullptr
                                       : start(context, buffer, process, tag, WEFT_EAGER, routine);
    weft_outlet_to(self, process, routine->lane)->transport->page(process, false);
    return request;
}
