#include "transports/ofi/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY "libfabric.so.1"

struct weft_fi weft_fi;

void weft_fi_suggest(const char *variable, const char *value)
{
    setenv(variable, value, false);
}

/* It is never unloaded, since its providers leave handlers behind. */
bool weft_fi_load(char *why, size_t why_bytes)
{
    /* Or the PSM library that Debian's links takes over the signals of a crash. */
    weft_fi_suggest("IPATH_NO_BACKTRACE", "1");
    /* A cache of registrations would hook munmap. */
    weft_fi_suggest("FI_MR_CACHE_MAX_COUNT", "0");
    weft_fi_suggest("FI_MR_CACHE_MONITOR", "disabled");

    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(why, why_bytes, "libfabric cannot be loaded (%s)", dlerror());
        return false;
    }
    bool is_whole = true;
#define FIND(name, version)                                                                        \
    weft_fi.name = (typeof(weft_fi.name))dlvsym(library, "fi_" #name, "FABRIC_" version);          \
    is_whole = is_whole && weft_fi.name;
    WEFT_FI_FUNCTIONS(FIND)
#undef FIND
    if (is_whole && weft_fi.version() >= WEFT_FI_API)
        return true;
    snprintf(why, why_bytes, LIBRARY " is too old; Weft needs libfabric %d.%d or later",
             FI_MAJOR(WEFT_FI_API), FI_MINOR(WEFT_FI_API));
    return false;
}
