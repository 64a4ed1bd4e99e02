/* rdma-core's libibverbs, loaded at run time, so that Weft also runs where it is not installed.
 *
 * Call weft_ibv.create_qp() for ibv_create_qp(). The header's inline functions that only go through
 * the provider's table (ibv_post_send, ibv_poll_cq, ibv_alloc_td ...) are called as usual. */
#pragma once

#include <infiniband/verbs.h>

/* Each function, with the version of its symbol that the header declares: most also have an older
 * one, for other structures. These are the functions, and not the header's macros of the same name:
 * reg_mr takes no flag in IBV_ACCESS_OPTIONAL_RANGE, and query_port fills in up to `flags`. */
#define WEFT_IBV_FUNCTIONS(X)                                                                      \
    X(ibv_, get_device_list, "1.1")                                                                \
    X(ibv_, free_device_list, "1.1")                                                               \
    X(ibv_, open_device, "1.1")                                                                    \
    X(ibv_, close_device, "1.1")                                                                   \
    X(ibv_, query_device, "1.1")                                                                   \
    X(ibv_, query_port, "1.1")                                                                     \
    X(_ibv_, query_gid_ex, "1.11")                                                                 \
    X(ibv_, alloc_pd, "1.1")                                                                       \
    X(ibv_, dealloc_pd, "1.1")                                                                     \
    X(ibv_, reg_mr, "1.1")                                                                         \
    X(ibv_, dereg_mr, "1.1")                                                                       \
    X(ibv_, create_comp_channel, "1.0")                                                            \
    X(ibv_, destroy_comp_channel, "1.0")                                                           \
    X(ibv_, create_cq, "1.1")                                                                      \
    X(ibv_, destroy_cq, "1.1")                                                                     \
    X(ibv_, get_cq_event, "1.1")                                                                   \
    X(ibv_, ack_cq_events, "1.1")                                                                  \
    X(ibv_, create_srq, "1.1")                                                                     \
    X(ibv_, destroy_srq, "1.1")                                                                    \
    X(ibv_, create_qp, "1.1")                                                                      \
    X(ibv_, modify_qp, "1.1")                                                                      \
    X(ibv_, destroy_qp, "1.1")                                                                     \
    X(ibv_, create_ah, "1.1")                                                                      \
    X(ibv_, destroy_ah, "1.1")                                                                     \
    X(ibv_, wc_status_str, "1.1")

struct weft_ibv {
#define WEFT_IBV_MEMBER(prefix, name, version) typeof(prefix##name) *name;
    WEFT_IBV_FUNCTIONS(WEFT_IBV_MEMBER)
#undef WEFT_IBV_MEMBER
};

/* Constant once the library is loaded. */
extern struct weft_ibv weft_ibv;

/* Loads the library, the first time. Returns null, or what went wrong in words for the user. */
const char *weft_ibv_load(void);
