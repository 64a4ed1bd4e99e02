#include "progress/retraction.h"

#include "progress/outlet.h"
#include "progress/widen.h"

void weft_retraction_send(struct weft_endpoint *self, const struct weft_request *send)
{
    struct weft_outlet *outlet = send->outlet;
    struct weft_request *notice = weft_errand_new(self, WEFT_ROLE_NOTICE, send->entry.key);
    notice->task.kind = WEFT_RETRACTION;
    notice->outlet = outlet;
    notice->terms =
        (struct weft_terms){.send = (uintptr_t)send, .incarnation = (uint32_t)send->incarnation};
    if (outlet->lane != weft_home_of(send->entry.key.context)) {
        notice->task.kind |= WEFT_STAMPED;
        notice->stamp = weft_stamp(self);
    }
    weft_outlet_submit(self, notice);
}

void weft_retraction_obey(struct weft_endpoint *self, struct weft_matcher *matcher,
                          struct weft_message *retraction)
{
    struct weft_message *message = weft_matcher_find_retracted(self, matcher, retraction);
    if (message) {
        struct weft_request *notice = weft_errand_new(self, WEFT_ROLE_NOTICE, message->key);
        notice->task.kind = WEFT_RETRACTED;
        notice->outlet = weft_outlet_back(self, message->inlet);
        memcpy(&notice->terms, message->body, sizeof notice->terms);
        weft_matcher_remove_message(self, matcher, message);
        weft_message_free(self, message);
        weft_outlet_submit(self, notice);
    }
    weft_message_free(self, retraction);
}
