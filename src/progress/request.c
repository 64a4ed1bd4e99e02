#include "progress/request.h"

/* More than one, so that the queue cannot outgrow the abandoned requests that are under way. */
enum { CHECKS_PER_ABANDON = 3 };

struct weft_request *weft_request_create(void)
{
    struct weft_request *request =
        weft_request_new(weft_self(), WEFT_ROLE_NONE, (struct weft_key){}, &(struct weft_buffer){});
    weft_request_poll_at(request, 0);
    return request;
}

void weft_request_complete(struct weft_request *request)
{
    weft_request_finish(request);
}

/* ---- Abandoned requests wait in a queue of the abandoning thread's until they are done ---- */

static void enqueue(struct weft_endpoint *self, struct weft_request *request)
{
    request->next_abandoned = nullptr;
    *(self->oldest_abandoned ? &self->newest_abandoned->next_abandoned : &self->oldest_abandoned) =
        request;
    self->newest_abandoned = request;
}

void weft_request_abandon(struct weft_request *request)
{
    struct weft_endpoint *self = weft_self();
    enqueue(self, request);
    for (int checks = 0; checks < CHECKS_PER_ABANDON && self->oldest_abandoned; checks++) {
        struct weft_request *oldest = self->oldest_abandoned;
        self->oldest_abandoned = oldest->next_abandoned;
        if (weft_request_done(oldest))
            weft_request_release(oldest);
        else
            enqueue(self, oldest);
    }
}

struct weft_request *weft_abandoned_send_take(void)
{
    for (struct weft_endpoint *endpoint = weft_endpoints(); endpoint; endpoint = endpoint->next) {
        for (struct weft_request *request; (request = endpoint->oldest_abandoned);) {
            endpoint->oldest_abandoned = request->next_abandoned;
            if (request->task.role == WEFT_ROLE_SEND)
                return request;
        }
    }
    return nullptr;
}
