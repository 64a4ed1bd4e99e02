/* What the files of the shared-memory transport have in common. */
#pragma once

#include "transports/shm/arena.h"
#include "transports/shm/node.h"

#include <sys/types.h>

enum { WEFT_SHM_MOST_PROCESSES = 8192 };

/* A fetch that the process being read may help with; see single_copy.c. */
struct weft_shared_copy {
    alignas(2 * WEFT_CACHE_LINE) _Atomic bool taken;
    bool fetcher_was_last;
    _Atomic uint64_t finished;  /* chunks in the low half, and those that failed in the high */
    _Atomic uint64_t unclaimed; /* the first chunk in the low half, one past the last in the high */
    int fetcher;
    uint64_t source, destination, bytes, token;
};

/* Each process has one, at a place that all can work out. */
struct weft_mailbox {
    struct weft_bell bell;
    struct weft_pager pager;
    alignas(2 * WEFT_CACHE_LINE) _Atomic uint64_t callers; /* a stack of new links, by offset */
    _Atomic uint32_t fetchers;                             /* how many copies are taken */
    pid_t pid;                 /* these three are set before the process makes a link */
    uint64_t identity;         /* a random number ... */
    uint64_t identity_address; /* ... and where the process keeps it in private memory */
    struct weft_shared_copy copies[8];
    cpu_set_t binding;
    _Atomic bool started;
};

struct weft_mailbox *weft_shm_mailbox(int process);

void weft_shm_page(int process, bool urgent);

/* Bytes that one link may have in flight. */
size_t weft_shm_link_capacity(void);

void weft_shm_connect(struct weft_link_writer *writer, int process, int lane);
bool weft_shm_refill(struct weft_link_writer *writer, size_t span);
void weft_shm_free_links(void);
void weft_shm_advance(struct weft_link_reader *reader);
void weft_shm_throttle(const struct weft_link_reader *reader, bool on);

void weft_single_copy_start(void);
void weft_single_copy_stop(void);
enum weft_fetch_result weft_single_copy_fetch(struct weft_fetch *fetch);
