/* The accesses to comm->assertions are relaxed, since the bits publish nothing else. */
#include "comm/hints.h"

#include <string.h>

/* In the order of their bits. */
static const char *const assertions[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

void weft_comm_set_hints(struct weft_comm *comm, struct weft_info *info)
{
    for (unsigned i = 0; i < weft_length_of(assertions); i++) {
        char value[MPI_MAX_INFO_VAL];
        if (!weft_info_get(info, assertions[i], value))
            continue;
        if (strcmp(value, "true") == 0)
            atomic_fetch_or_explicit(&comm->assertions, 1U << i, memory_order_relaxed);
        else if (strcmp(value, "false") == 0)
            atomic_fetch_and_explicit(&comm->assertions, ~(1U << i), memory_order_relaxed);
    }
}

struct weft_info *weft_comm_get_hints(struct weft_comm *comm)
{
    struct weft_info *info = weft_info_create();
    unsigned bits = atomic_load_explicit(&comm->assertions, memory_order_relaxed);
    for (unsigned i = 0; i < weft_length_of(assertions); i++)
        weft_info_set_flag(info, assertions[i], bits >> i & 1);
    weft_info_set(info, "mpi_memory_alloc_kinds", "mpi,system");
    return info;
}
