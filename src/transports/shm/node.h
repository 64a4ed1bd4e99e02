/* The shared-memory transport. Every process starts it, for its bell and its messages to itself. */
#pragma once

#include "transports/transport.h"

#include <sched.h>
#include <stdio.h>

extern const struct weft_transport weft_shm_transport;

/* The words by which this process is called. */
struct weft_doorway {
    struct weft_bell *bell;
    struct weft_pager *pager;
    const _Atomic uint64_t *callers;  /* not zero while weft_shm_accept() has something to give */
    const _Atomic uint32_t *fetchers; /* not zero while weft_shm_assist() may have work */
};

/* As a fabric's `survey`. */
void weft_shm_survey(FILE *out);

struct weft_doorway weft_shm_start(void);
void weft_shm_stop(void);

/* Passes on each link that others have made since the last call; `adopt` copies it. */
void weft_shm_accept(void (*adopt)(const struct weft_link_reader *reader));

/* Does a share of the fetches from this process; false if there was none. */
bool weft_shm_assist(void (*report)(uint64_t token));

/* The CPUs that a process of this machine was bound to when it started; null until it has. */
const cpu_set_t *weft_shm_binding(int process);
