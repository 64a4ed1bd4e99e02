/* The provider and the device that the job uses. */
#pragma once

#include "transports/net/fabric.h"
#include "transports/ofi/library.h"

/* What libfabric does not say of a provider. */
struct weft_ofi_provider {
    const char *name;
    int most_endpoints; /* that a process can afford */
    bool is_tcp;        /* it needs an IP address */
    bool cannot_wake;   /* it gives a descriptor, which only a poll makes readable */
    bool is_one_stream; /* a write lands before any later send to that peer is seen */
};

struct weft_ofi_opener {
    /* If it cannot, it says why. */
    bool (*open)(const struct weft_ofi_provider *provider, const struct fi_info *offer, char *why);
    void (*close)(void);
};

/* By every process: opens the best provider that all can. If there is none, each says why. */
bool weft_ofi_choose(struct weft_ofi_opener opener, char why[WEFT_WHY_BYTES]);

/* As in struct weft_fabric. */
void weft_ofi_survey(FILE *out);
