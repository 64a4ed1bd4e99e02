#include "transports/psm2/library.h"

#include <dlfcn.h>

#define LIBRARY "libpsm2.so.2"

struct weft_psm2 weft_psm2;

static bool find_functions(void *library, char why[WEFT_WHY_BYTES])
{
    const char *lacking = nullptr;
#define FIND(name)                                                                                 \
    weft_psm2.name = (typeof(weft_psm2.name))dlsym(library, "psm2_" #name);                        \
    lacking = weft_psm2.name ? lacking : "psm2_" #name;
    WEFT_PSM2_FUNCTIONS(FIND)
#undef FIND
    if (lacking)
        snprintf(why, WEFT_WHY_BYTES, LIBRARY " is too old: it has no %s", lacking);
    return !lacking;
}

static bool initialise(char why[WEFT_WHY_BYTES])
{
    int major = PSM2_VERNO_MAJOR, minor = PSM2_VERNO_MINOR;
    weft_psm2.error_register_handler(nullptr, PSM2_ERRHANDLER_NO_HANDLER);
    psm2_error_t error = weft_psm2.init(&major, &minor);
    if (error)
        snprintf(why, WEFT_WHY_BYTES, "libpsm2 cannot start: psm2_init says '%s'%s",
                 weft_psm2.error_get_string(error),
                 error == PSM2_INTERNAL_ERR ? ", as it does if sysfs shows no hfi1 device" : "");
    return !error;
}

bool weft_psm2_load(char why[WEFT_WHY_BYTES])
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(why, WEFT_WHY_BYTES, "libpsm2 cannot be loaded (%s)", dlerror());
        return false;
    }
    if (find_functions(library, why) && initialise(why))
        return true;
    /* It counts a failed psm2_init as a success, and would tell libfabric so. */
    dlclose(library);
    return false;
}
