/* Info objects: keys with values, in the order they were first set. Any number of threads may use
 * one at once. */
#pragma once

#include "core/object.h"

#include <mpi.h>
#include <stddef.h>

struct weft_info;

/* The object behind MPI_INFO_ENV. */
extern struct weft_info weft_info_environment;

static inline struct weft_info *weft_info_from_handle(MPI_Info handle)
{
    if (!weft_handle_is_predefined(handle))
        return weft_object_from_handle(handle, WEFT_KIND_INFO);
    return handle == MPI_INFO_ENV ? &weft_info_environment : nullptr;
}

static inline MPI_Info weft_info_handle(struct weft_info *info)
{
    return info == &weft_info_environment ? MPI_INFO_ENV : (MPI_Info)info;
}

struct weft_info *weft_info_create(void);
struct weft_info *weft_info_copy(struct weft_info *info);
void weft_info_destroy(struct weft_info *info);
void weft_info_clear(struct weft_info *info);

/* Keys are shorter than MPI_MAX_INFO_KEY; a value is cut to less than MPI_MAX_INFO_VAL. */
void weft_info_set(struct weft_info *info, const char *key, const char *value);
void weft_info_set_number(struct weft_info *info, const char *key, long value);
void weft_info_set_flag(struct weft_info *info, const char *key, bool value);

/* These return whether the key was there. The first also takes null, from MPI_INFO_NULL. */
bool weft_info_get(struct weft_info *info, const char *key, char value[MPI_MAX_INFO_VAL]);
bool weft_info_get_key(struct weft_info *info, int index, char *key);
bool weft_info_delete(struct weft_info *info, const char *key);

int weft_info_count(struct weft_info *info);
