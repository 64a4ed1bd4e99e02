#include "transports/net/link.h"
#include "util/fatal.h"

#include <stdlib.h>

/* Not zeroed, so that a link which carries little touches little. */
struct weft_window *weft_window_allocate(const struct weft_network *network)
{
    /* The last line is for the head that ends a full window. */
    size_t bytes =
        sizeof(struct weft_window) + weft_window_bytes(network->traits.payload) + WEFT_CACHE_LINE;
    struct weft_window *window = aligned_alloc(WEFT_CACHE_LINE, bytes);
    if (!window)
        weft_fatal("out of memory for a link to another node");
    return window;
}

void weft_windows_free(struct weft_window *first)
{
    for (struct weft_window *window = first, *next; window; window = next) {
        next = window->next;
        free(window);
    }
}
