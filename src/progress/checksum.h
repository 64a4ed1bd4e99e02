/* WEFT_CHECKSUM. A send sums the program's buffer before anything is copied, and the sum travels in
 * the terms. The receive reads its own buffer back once the bytes are there. So no transport takes
 * part, and every copy in between is covered. */
#pragma once

#include "progress/request.h"
#include "util/settings.h"

static inline bool weft_checksums_are_on(void)
{
    return weft_unlikely(weft_settings.checksum == WEFT_CHECKSUM_ON);
}

/* Of the packed bytes, so that the two ends may have different layouts. */
uint32_t weft_checksum_of(const struct weft_buffer *buffer);

/* For a receive that has its terms and outcome, from a record of this kind. */
static inline void weft_check_begin(struct weft_request *receive, unsigned kind)
{
    receive->check.is_due = kind & WEFT_CHECKSUMMED && weft_checksums_are_on();
    if (weft_likely(!receive->check.is_due))
        return;
    receive->offered = receive->terms.bytes;
    receive->check.checksum = receive->terms.checksum;
    receive->check.so_far = 0;
}

/* ---- For a receive whose check is due. A mismatch becomes its fault. ---- */

/* These bytes have landed, and all before them. The last of the message ends the check. There is
 * none if a truncated receive leaves some with the sender. */
void weft_check_landed(struct weft_request *receive, size_t offset, size_t bytes);

/* The whole message is at `payload`, and as much as fits has landed. */
void weft_check_whole(struct weft_request *receive, const char *payload);
