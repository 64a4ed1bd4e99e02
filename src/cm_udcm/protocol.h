/* One end of one connection, as a pure function. docs/connections.md describes the protocol.
 *
 * Every queue pair has an incarnation, a number higher than any that its process has used before.
 * A queue pair attaches to one incarnation in its life, and opens once it hears that this one is
 * attached to it. An end has one queue pair at a time, so news of a higher incarnation means that
 * the lower ones are gone. Whatever a datagram says thus stays true however late it comes, except
 * for an offer; attaching to a stale one only earns the answer that it is gone. */
#pragma once

#include "cm_udcm/manager.h"

enum weft_cm_phase {
    WEFT_CM_IDLE,
    WEFT_CM_WAITING,   /* for room for a queue pair */
    WEFT_CM_PAUSED,    /* after making one has failed */
    WEFT_CM_OFFERED,   /* the other end cannot have opened, so this one may still withdraw */
    WEFT_CM_ATTACHING, /* only until the next event, which says how that went */
    WEFT_CM_ATTACHED,  /* the other end may have opened */
    WEFT_CM_OPEN,
    WEFT_CM_DRAINING,
    WEFT_CM_DRAINED, /* it lives on until the other end has drained too */
};

/* All zero when idle. Incarnation 0 is none. */
struct weft_cm_state {
    uint64_t mine, theirs;
    struct weft_cm_address local, remote;
    enum weft_cm_phase phase;
    bool wanted;    /* a wish has yet to end in `open` or `fail` */
    bool confirmed; /* while attaching: the other end has done so already */
};

enum weft_cm_message_kind {
    WEFT_CM_SAY_NOTHING,
    /* The phase of `from`. An offer is to no incarnation; the rest are to the attached one. */
    WEFT_CM_SAY_OFFERED,
    WEFT_CM_SAY_ATTACHED,
    WEFT_CM_SAY_OPEN,
    WEFT_CM_SAY_DRAINING,
    WEFT_CM_SAY_DRAINED,
    /* These are never answered. */
    WEFT_CM_SAY_GONE,    /* `from` has been destroyed */
    WEFT_CM_SAY_BUSY,    /* `to` has been heard, and must wait */
    WEFT_CM_SAY_REFUSED, /* there is no queue pair for the offer of `to` */
};

struct weft_cm_message {
    enum weft_cm_message_kind kind;
    uint64_t from, to;
    struct weft_cm_address address; /* of `from` */
};

enum weft_cm_event_kind {
    WEFT_CM_ON_WISH,
    WEFT_CM_ON_MESSAGE,
    WEFT_CM_ON_CREATED,  /* only while waiting */
    WEFT_CM_ON_ATTACHED, /* only while attaching */
    WEFT_CM_ON_SETBACK,  /* in either of those: it failed, and is to be tried again */
    WEFT_CM_ON_DEFEAT,   /* in either of those: it failed for good */
    WEFT_CM_ON_EVICT,    /* close it, or withdraw its offer */
    WEFT_CM_ON_DRAINED,  /* the driver's word */
    WEFT_CM_ON_TIMER,    /* only in a timed phase */
    WEFT_CM_ON_SILENCE,  /* the same, when the peer has been silent for too long */
};

struct weft_cm_event {
    enum weft_cm_event_kind kind;
    struct weft_cm_message message; /* that came */
    uint64_t incarnation;           /* that was created, at ... */
    struct weft_cm_address address;
};

/* To be done in this order. */
struct weft_cm_actions {
    bool attach, open, drain, fail, destroy;
    enum weft_cm_fault fault;
    struct weft_cm_message send;
    bool heard; /* the peer has answered this very queue pair */
};

struct weft_cm_outcome {
    struct weft_cm_state state;
    struct weft_cm_actions actions;
};

struct weft_cm_outcome weft_cm_step(struct weft_cm_state state, const struct weft_cm_event *event);

static inline bool weft_cm_is_timed(enum weft_cm_phase phase)
{
    return phase == WEFT_CM_PAUSED || phase == WEFT_CM_OFFERED || phase == WEFT_CM_ATTACHED ||
           phase == WEFT_CM_DRAINING || phase == WEFT_CM_DRAINED;
}
