/* Where the process stands between MPI_Init and MPI_Finalize. */
#pragma once

#include <stdatomic.h>

enum weft_phase { WEFT_UNINITIALIZED, WEFT_STARTING, WEFT_RUNNING, WEFT_FINALIZED };

/* MPI_Init and MPI_Finalize store it with release. */
extern _Atomic enum weft_phase weft_current_phase;

static inline enum weft_phase weft_phase(void)
{
    /* Acquires what MPI_Init set up. */
    return atomic_load_explicit(&weft_current_phase, memory_order_acquire);
}
