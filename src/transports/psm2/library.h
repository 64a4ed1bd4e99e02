/* libpsm2, loaded at run time: call weft_psm2.ep_open() for psm2_ep_open(). */
#pragma once

#include "transports/net/fabric.h"

#include <psm2.h>
#include <psm2_mq.h>

#define WEFT_PSM2_FUNCTIONS(X)                                                                     \
    X(init)                                                                                        \
    X(finalize)                                                                                    \
    X(error_register_handler)                                                                      \
    X(error_get_string)                                                                            \
    X(info_query)                                                                                  \
    X(ep_open_opts_get_defaults)                                                                   \
    X(ep_open)                                                                                     \
    X(ep_close)                                                                                    \
    X(ep_connect)                                                                                  \
    X(ep_epid_share_memory)                                                                        \
    X(epaddr_setctxt)                                                                              \
    X(epaddr_getctxt)                                                                              \
    X(poll)                                                                                        \
    X(mq_init)                                                                                     \
    X(mq_isend2)                                                                                   \
    X(mq_irecv2)                                                                                   \
    X(mq_ipeek2)                                                                                   \
    X(mq_test2)                                                                                    \
    X(mq_cancel)

extern struct weft_psm2 {
#define WEFT_PSM2_MEMBER(name) typeof(psm2_##name) *name;
    WEFT_PSM2_FUNCTIONS(WEFT_PSM2_MEMBER)
#undef WEFT_PSM2_MEMBER
} weft_psm2;

/* Loads and initialises it, which takes 100 ms and works once in a process. If it cannot, it writes
 * the reason into `why`. */
bool weft_psm2_load(char why[WEFT_WHY_BYTES]);
