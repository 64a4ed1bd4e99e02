#include "transports/verbs/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#define LIBRARY "libibverbs.so.1"

struct weft_ibv weft_ibv;

static char failure[256];

static void *find(void *library, const char *name, const char *version)
{
    void *function = dlvsym(library, name, version);
    if (!function)
        snprintf(failure, sizeof failure, LIBRARY " has no %s@%s; Weft needs rdma-core 32 or later",
                 name, version);
    return function;
}

/* It is never unloaded: its providers, which it loads itself, stay registered with it. */
static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(failure, sizeof failure, "rdma-core cannot be loaded (%s)", dlerror());
        return;
    }
#define FIND(prefix, name, version)                                                                \
    weft_ibv.name = (typeof(weft_ibv.name))find(library, #prefix #name, "IBVERBS_" version);
    WEFT_IBV_FUNCTIONS(FIND)
#undef FIND
}

const char *weft_ibv_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return failure[0] ? failure : nullptr;
}
