/* The rote checks of arguments. Each returns an error code, and takes the parameter's name for the
 * message. They are on the path of every send and receive, so each is a predicted branch or two. */
#pragma once

#include "core/comm.h"
#include "core/errhandler.h"
#include "core/error.h"
#include "core/group.h"
#include "core/info.h"
#include "core/phase.h"
#include "datatype/datatype.h"
#include "op/op.h"
#include "rma/window.h"

#include <inttypes.h>
#include <stdckdint.h>

/* These record the cause of a failed check. */
WEFT_COLD void weft_explain_phase(void);
WEFT_COLD void weft_explain_handle(const char *name, const void *handle, const void *null_handle,
                                   const char *null_name);
WEFT_COLD void weft_explain_uncommitted(const char *name, MPI_Datatype handle);
WEFT_COLD void weft_explain_rank(const char *name, int rank, int size);

WEFT_INLINE int weft_check_running(void)
{
    if (weft_likely(weft_phase() == WEFT_RUNNING))
        return MPI_SUCCESS;
    weft_explain_phase();
    return MPI_ERR_OTHER;
}

/* ---- Handles. Each check also yields the object. ---- */

#define WEFT_DEFINE_HANDLE_CHECK(kind, type, null_handle, class)                                   \
    WEFT_INLINE int weft_check_##kind(const char *name, type handle, struct weft_##kind **object)  \
    {                                                                                              \
        *object = weft_##kind##_from_handle(handle);                                               \
        if (weft_likely(*object))                                                                  \
            return MPI_SUCCESS;                                                                    \
        weft_explain_handle(name, handle, null_handle, #null_handle);                              \
        return class;                                                                              \
    }

WEFT_DEFINE_HANDLE_CHECK(comm, MPI_Comm, MPI_COMM_NULL, MPI_ERR_COMM)
WEFT_DEFINE_HANDLE_CHECK(datatype, MPI_Datatype, MPI_DATATYPE_NULL, MPI_ERR_TYPE)
WEFT_DEFINE_HANDLE_CHECK(errhandler, MPI_Errhandler, MPI_ERRHANDLER_NULL, MPI_ERR_ERRHANDLER)
WEFT_DEFINE_HANDLE_CHECK(group, MPI_Group, MPI_GROUP_NULL, MPI_ERR_GROUP)
WEFT_DEFINE_HANDLE_CHECK(info, MPI_Info, MPI_INFO_NULL, MPI_ERR_INFO)
WEFT_DEFINE_HANDLE_CHECK(op, MPI_Op, MPI_OP_NULL, MPI_ERR_OP)
WEFT_DEFINE_HANDLE_CHECK(win, MPI_Win, MPI_WIN_NULL, MPI_ERR_WIN)

WEFT_INLINE int weft_check_optional_info(const char *name, MPI_Info handle,
                                         struct weft_info **object)
{
    *object = nullptr;
    return handle == MPI_INFO_NULL ? MPI_SUCCESS : weft_check_info(name, handle, object);
}

WEFT_INLINE int weft_check_intra_comm(const char *name, MPI_Comm handle, struct weft_comm **object)
{
    int code = weft_check_comm(name, handle, object);
    if (!code && (*object)->remote)
        return weft_error(MPI_ERR_COMM, "%s is an intercommunicator", name);
    return code;
}

WEFT_INLINE int weft_check_inter_comm(const char *name, MPI_Comm handle, struct weft_comm **object)
{
    int code = weft_check_comm(name, handle, object);
    if (!code && !(*object)->remote)
        return weft_error(MPI_ERR_COMM, "%s is not an intercommunicator", name);
    return code;
}

WEFT_INLINE int weft_check_committed_datatype(const char *name, MPI_Datatype handle,
                                              struct weft_datatype **object)
{
    /* A slot that the ABI leaves empty is not committed either. */
    uintptr_t slot = (uintptr_t)handle - WEFT_DATATYPE_FIRST;
    if (weft_likely(slot < WEFT_DATATYPE_SLOTS && weft_predefined_datatypes[slot].committed)) {
        *object = &weft_predefined_datatypes[slot];
        return MPI_SUCCESS;
    }
    int code = weft_check_datatype(name, handle, object);
    if (code || weft_likely((*object)->committed))
        return code;
    weft_explain_uncommitted(name, handle);
    return MPI_ERR_TYPE;
}

/* `kind` is MPI_CART or its like. */
int weft_check_topology(const struct weft_comm *comm, int kind);

/* ---- Numbers ---- */

WEFT_INLINE int weft_check_not_negative(const char *name, MPI_Count value, int class)
{
    if (weft_unlikely(value < 0))
        return weft_error(class, "%s %" PRId64 " is negative", name, value);
    return MPI_SUCCESS;
}

WEFT_INLINE int weft_check_count(const char *name, MPI_Count count)
{
    return weft_check_not_negative(name, count, MPI_ERR_COUNT);
}

WEFT_INLINE int weft_check_size(const char *name, MPI_Count size)
{
    return weft_check_not_negative(name, size, MPI_ERR_ARG);
}

WEFT_INLINE int weft_check_tag(const char *name, int tag)
{
    return weft_likely(tag >= 0) ? MPI_SUCCESS
                                 : weft_error(MPI_ERR_TAG, "%s %d is negative", name, tag);
}

WEFT_INLINE int weft_check_any_tag(const char *name, int tag)
{
    if (weft_unlikely(tag < 0) && tag != MPI_ANY_TAG)
        return weft_check_tag(name, tag);
    return MPI_SUCCESS;
}

WEFT_INLINE int weft_check_rank(const char *name, int rank, int size)
{
    if (weft_likely((unsigned)rank < (unsigned)size))
        return MPI_SUCCESS;
    weft_explain_rank(name, rank, size);
    return MPI_ERR_RANK;
}

WEFT_INLINE int weft_check_root(const char *name, int rank, const struct weft_comm *comm)
{
    if (comm->remote && (rank == MPI_ROOT || rank == MPI_PROC_NULL))
        return MPI_SUCCESS;
    return weft_check_rank(name, rank, comm->peers) ? MPI_ERR_ROOT : MPI_SUCCESS;
}

WEFT_INLINE int weft_check_dest(const char *name, int rank, const struct weft_comm *comm)
{
    return weft_unlikely(rank == MPI_PROC_NULL) ? MPI_SUCCESS
                                                : weft_check_rank(name, rank, comm->peers);
}

WEFT_INLINE int weft_check_source(const char *name, int rank, const struct weft_comm *comm)
{
    return rank == MPI_ANY_SOURCE ? MPI_SUCCESS : weft_check_dest(name, rank, comm);
}

WEFT_INLINE int weft_check_target(const char *name, int rank, const struct weft_win *win)
{
    return weft_unlikely(rank == MPI_PROC_NULL) ? MPI_SUCCESS
                                                : weft_check_rank(name, rank, win->size);
}

int weft_check_counts(const char *name, const MPI_Count *counts, MPI_Count length);

/* ---- Pointers ---- */

WEFT_INLINE int weft_check_pointer(const char *name, const void *pointer)
{
    return weft_likely(pointer) ? MPI_SUCCESS : weft_error(MPI_ERR_ARG, "%s is NULL", name);
}

WEFT_INLINE int weft_check_array(const char *name, const void *array, MPI_Count length)
{
    return weft_likely(array) || length == 0 ? MPI_SUCCESS : weft_check_pointer(name, array);
}

WEFT_INLINE int weft_check_not_in_place(const char *name, const void *buffer)
{
    if (weft_unlikely(buffer == MPI_IN_PLACE))
        return weft_error(MPI_ERR_BUFFER, "%s cannot be MPI_IN_PLACE here", name);
    return MPI_SUCCESS;
}

WEFT_INLINE int weft_check_buffer(const char *name, const void *buffer, MPI_Count count,
                                  const struct weft_datatype *datatype)
{
    MPI_Count bytes;
    if (weft_unlikely(ckd_mul(&bytes, count, datatype->size)))
        return weft_error(MPI_ERR_COUNT, "the size of %s overflows with %" PRId64 " items", name,
                          count);
    if (weft_likely((uintptr_t)buffer > (uintptr_t)MPI_IN_PLACE))
        return MPI_SUCCESS;
    /* Null is also MPI_BOTTOM, for a datatype of absolute addresses. */
    if (!buffer && bytes > 0 && datatype->true_lb == 0)
        return weft_error(MPI_ERR_BUFFER, "%s is NULL, with a count of %" PRId64, name, count);
    return weft_check_not_in_place(name, buffer);
}

/* Whether the buffer that may be MPI_IN_PLACE matters. `root` is this rank if there is none. */
WEFT_INLINE bool weft_has_own_block(const struct weft_comm *comm, int root, const void *buffer)
{
    return comm->remote ? root >= 0 : buffer != MPI_IN_PLACE || root != comm->rank;
}

/* For a buffer with a count for each peer. */
int weft_check_blocks(const char *name, const void *buffer, const MPI_Count *counts,
                      MPI_Count length, const struct weft_datatype *datatype);
