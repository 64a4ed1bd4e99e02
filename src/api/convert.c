#include "api/convert.h"

#include "api/check.h"
#include "util/fatal.h"

#include <stdio.h>

static void *reserve(struct weft_scratch *scratch, MPI_Count length, size_t size)
{
    if ((size_t)length <= sizeof scratch->small / size)
        return &scratch->small;
    scratch->allocated = weft_reallocate(nullptr, (size_t)length, size);
    return scratch->allocated;
}

const MPI_Count *weft_widen(const int *values, MPI_Count length, struct weft_scratch *scratch)
{
    MPI_Count *wide = reserve(scratch, length, sizeof *wide);
    for (MPI_Count i = 0; i < length; i++)
        wide[i] = values[i];
    return wide;
}

static WEFT_COLD int refuse_element(const char *array, MPI_Count index, MPI_Datatype handle)
{
    char name[64];
    snprintf(name, sizeof name, "%s[%" PRId64 "]", array, index);
    struct weft_datatype *object;
    return weft_check_committed_datatype(name, handle, &object);
}

int weft_check_datatypes(const char *name, bool committed, const MPI_Datatype *handles,
                         MPI_Count length, struct weft_scratch *scratch,
                         struct weft_datatype *const **objects)
{
    struct weft_datatype **found = reserve(scratch, length, sizeof(struct weft_datatype *));
    *objects = found;
    for (MPI_Count i = 0; i < length; i++) {
        found[i] = weft_datatype_from_handle(handles[i]);
        if (!found[i] || (committed && !found[i]->committed))
            return refuse_element(name, i, handles[i]);
    }
    return MPI_SUCCESS;
}
