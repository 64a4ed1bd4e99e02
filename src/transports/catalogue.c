#include "transports/catalogue.h"

#include "util/settings.h"

#define NEEDS(package) "Weft was built without it; install " package ", and configure Weft again"

const struct weft_transport_entry weft_transport_catalogue[] = {
    [WEFT_TRANSPORTS_SHM] = {.name = "shm"},
    [WEFT_TRANSPORTS_PSM2] = {.name = "psm2",
                              .card = 0,
#ifdef WEFT_HAS_PSM2
                              .fabric = &weft_psm2_fabric,
#endif
                              .absence = NEEDS("libpsm2-dev")},
    [WEFT_TRANSPORTS_VERBS] = {.name = "verbs",
                               .card = 1,
#ifdef WEFT_HAS_VERBS
                               .fabric = &weft_verbs_fabric,
#endif
                               .absence = NEEDS("libibverbs-dev")},
    [WEFT_TRANSPORTS_OFI] = {.name = "ofi",
                             .card = 2,
#ifdef WEFT_HAS_OFI
                             .fabric = &weft_ofi_fabric,
#endif
                             .absence = NEEDS("libfabric-dev")},
};

bool weft_transport_is_allowed(unsigned transport)
{
    for (unsigned index = 0; index < weft_settings.transports.count; index++)
        if (weft_settings.transports.items[index] == transport)
            return true;
    return false;
}
