/* Small calls about the process's surroundings: time, memory, names and versions. */
#include "api/api.h"
#include "comm/hardware.h"
#include "core/info.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

static double seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double weft_api_wtime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return seconds(now);
}

double weft_api_wtick(void)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC, &resolution);
    return seconds(resolution);
}

static int choose_alignment(struct weft_info *info, size_t *alignment)
{
    static const char key[] = "mpi_minimum_memory_alignment";
    *alignment = WEFT_CACHE_LINE;
    char value[MPI_MAX_INFO_VAL];
    if (!weft_info_get(info, key, value))
        return MPI_SUCCESS;
    char *end;
    long wanted = strtol(value, &end, 10);
    if (*end || wanted <= 0 || (wanted & (wanted - 1)))
        return weft_error(MPI_ERR_INFO_VALUE, "%s '%s' is not a power of two", key, value);
    *alignment = weft_max(*alignment, (size_t)wanted);
    return MPI_SUCCESS;
}

int weft_api_alloc_mem(MPI_Aint size, struct weft_info *info, void *baseptr)
{
    if (size < 0)
        return weft_error(MPI_ERR_SIZE, "size %" PRIdPTR " is negative", size);
    size_t alignment;
    int code = choose_alignment(info, &alignment);
    if (!code && posix_memalign(baseptr, alignment, weft_max((size_t)size, 1)))
        return weft_error(MPI_ERR_NO_MEM, "cannot allocate %" PRIdPTR " bytes", size);
    return code;
}

int weft_api_free_mem(void *base)
{
    free(base);
    return MPI_SUCCESS;
}

int weft_api_get_processor_name(char *name, int *resultlen)
{
    struct utsname system;
    uname(&system);
    *resultlen = weft_text_copy(name, MPI_MAX_PROCESSOR_NAME, system.nodename);
    return MPI_SUCCESS;
}

int weft_api_get_hw_resource_info(MPI_Info *hw_info)
{
    struct weft_place place = weft_place_find();
    struct weft_info *info = weft_info_create();
    for (int level = 0; level < WEFT_HARDWARE_LEVELS; level++)
        if (place.exists[level])
            weft_info_set_flag(info, weft_hardware_name(level), place.unit[level] != MPI_UNDEFINED);
    *hw_info = weft_info_handle(info);
    return MPI_SUCCESS;
}

int weft_api_get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int weft_api_get_library_version(char *version, int *resultlen)
{
    *resultlen = weft_text_copy(version, MPI_MAX_LIBRARY_VERSION_STRING, "Weft " WEFT_VERSION);
    return MPI_SUCCESS;
}

/* Only a profiler, which replaces it, has a use for this call. */
int weft_api_pcontrol(const int)
{
    return MPI_SUCCESS;
}

/* Addresses are unsigned, and their arithmetic wraps. */
MPI_Aint weft_api_aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

MPI_Aint weft_api_aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
