/* The cap on queue pairs: who gets the next one, and whose is taken away.
 *
 * Only an offer holds a queue pair while it waits for another process to find room. Offers get half
 * of the room at most, so the rest is always open, and can be closed, or is on its way to or from
 * there. Every offer is therefore answered in the end, whatever all the others are waiting for. */
#pragma once

#include "util/chain.h"

#include <stdint.h>

enum weft_cm_row {
    WEFT_CM_ROW_NONE,
    /* Without a queue pair. */
    WEFT_CM_ROW_TO_OFFER,
    WEFT_CM_ROW_TO_ANSWER,
    WEFT_CM_ROW_PAUSED,
    /* With one. */
    WEFT_CM_ROW_OFFERED,
    WEFT_CM_ROW_OPEN,
    WEFT_CM_ROW_LEAVING, /* it will soon be free */
    WEFT_CM_ROW_STAYING, /* it will not, and cannot be taken */
    WEFT_CM_ROWS,
};

/* Zero is in no row. */
struct weft_cm_seat {
    struct weft_link link;
    int64_t since;   /* it joined its row, or was last found busy */
    uint32_t search; /* in which it has been found busy ... */
    uint8_t busy_looks;
    uint8_t row;
};

struct weft_cm_room {
    size_t cap;
    size_t limit;    /* below the cap while the device has no more to give */
    size_t admitted; /* since the limit was lowered */
    struct weft_link *rows[WEFT_CM_ROWS];
    size_t counts[WEFT_CM_ROWS];
    uint32_t search; /* for an idle connection; a new one begins when it succeeds or is needless */
    bool answered_last;
};

void weft_cm_room_move(struct weft_cm_room *room, struct weft_cm_seat *seat, enum weft_cm_row row,
                       int64_t now);

/* Whether one more of a waiting row fits, behind all that wait, with nothing closed. */
bool weft_cm_room_is_spare(const struct weft_cm_room *room, enum weft_cm_row row);

/* The device has refused a queue pair: make do, for a while, with those there are. */
void weft_cm_room_shrink(struct weft_cm_room *room);

/* Each gives the seat that is next, or null. It stays where it is until it is moved. */
struct weft_cm_seat *weft_cm_room_to_withdraw(const struct weft_cm_room *room);
struct weft_cm_seat *weft_cm_room_to_admit(struct weft_cm_room *room);
struct weft_cm_seat *weft_cm_room_to_inspect(struct weft_cm_room *room, int64_t now);

/* Whether to close the connection that was to be inspected. */
bool weft_cm_room_judge(struct weft_cm_room *room, struct weft_cm_seat *seat, bool was_used,
                        int64_t now);

/* When there will be one to inspect, or WEFT_CM_NEVER. */
int64_t weft_cm_room_deadline(const struct weft_cm_room *room);
