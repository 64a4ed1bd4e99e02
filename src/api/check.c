#include "api/check.h"

void weft_explain_phase(void)
{
    weft_error_record(WEFT_CONTEXT_SELF, "called %s",
                      weft_phase() == WEFT_FINALIZED ? "after MPI_Finalize" : "before MPI_Init");
}

void weft_explain_handle(const char *name, const void *handle, const void *null_handle,
                         const char *null_name)
{
    if (handle == null_handle)
        weft_error_record(WEFT_CONTEXT_SELF, "%s is %s", name, null_name);
    else
        weft_error_record(WEFT_CONTEXT_SELF, "%s %#" PRIxPTR " is not a handle of that type%s",
                          name, (uintptr_t)handle,
                          weft_handle_is_predefined(handle) ? "" : ", or was freed");
}

void weft_explain_uncommitted(const char *name, MPI_Datatype handle)
{
    weft_error_record(WEFT_CONTEXT_SELF, "%s %p is not committed", name, (void *)handle);
}

void weft_explain_rank(const char *name, int rank, int size)
{
    weft_error_record(WEFT_CONTEXT_SELF, "%s %d is not a rank in a group of %d", name, rank, size);
}

int weft_check_counts(const char *name, const MPI_Count *counts, MPI_Count length)
{
    for (MPI_Count i = 0; i < length; i++)
        if (counts[i] < 0)
            return weft_error(MPI_ERR_COUNT, "%s[%" PRId64 "] = %" PRId64 " is negative", name, i,
                              counts[i]);
    return MPI_SUCCESS;
}

int weft_check_blocks(const char *name, const void *buffer, const MPI_Count *counts,
                      MPI_Count length, const struct weft_datatype *datatype)
{
    MPI_Count largest = 0;
    for (MPI_Count i = 0; i < length; i++)
        largest = counts[i] > largest ? counts[i] : largest;
    return weft_check_buffer(name, buffer, largest, datatype);
}

int weft_check_topology(const struct weft_comm *comm, int kind)
{
    if (comm->topology && comm->topology->kind == kind)
        return MPI_SUCCESS;
    return weft_error(MPI_ERR_TOPOLOGY, "comm has no %s topology",
                      kind == MPI_CART    ? "Cartesian"
                      : kind == MPI_GRAPH ? "graph"
                                          : "distributed graph");
}
