/* The provider and the device that the job uses. */
#pragma once

#include "transports/net/fabric.h"
#include "transports/ofi/library.h"

/* What libfabric does not say of a provider. */
struct weft_ofi_provider {
    const char *name;
    int most_endpoints; /* that a process can afford */
    bool is_tcp;        /* it needs an IP address */
    bool is_one_stream; /* a write lands before any later send to that peer is seen */
};

struct weft_ofi_choice {
    const struct weft_ofi_provider *provider;
    struct fi_info *info; /* the caller's to free; NULL if there is no choice */
};

/* By every process: the best provider that all have. If there is none, each says why. */
struct weft_ofi_choice weft_ofi_choose(char why[WEFT_WHY_BYTES]);

/* As in struct weft_fabric. */
void weft_ofi_survey(FILE *out);
