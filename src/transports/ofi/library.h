/* libfabric, loaded at run time. Most of its calls are inline, and go through the provider's table;
 * for the rest, call weft_fi.getinfo() for fi_getinfo(). */
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

/* Weft uses no field that is later than this, whichever headers it is built with. */
#define WEFT_FI_API FI_VERSION(1, 11)

/* Each function, with the version of its symbol that goes with those fields. */
#define WEFT_FI_FUNCTIONS(X)                                                                       \
    X(getinfo, "1.3")                                                                              \
    X(freeinfo, "1.3")                                                                             \
    X(dupinfo, "1.3")                                                                              \
    X(fabric, "1.1")                                                                               \
    X(strerror, "1.0")                                                                             \
    X(version, "1.0")

extern struct weft_fi {
#define WEFT_FI_MEMBER(name, version) typeof(fi_##name) *name;
    WEFT_FI_FUNCTIONS(WEFT_FI_MEMBER)
#undef WEFT_FI_MEMBER
} weft_fi;

/* Sets a variable that the providers read as they load, unless the user has. */
void weft_fi_suggest(const char *variable, const char *value);

/* If it cannot, it writes the reason into `why`. */
bool weft_fi_load(char *why, size_t why_bytes);
