/* An object that is made on first use, by whichever threads find its slot empty. */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>

/* Puts `fresh` in the atomic pointer at `slot`, or frees it if another thread was first, and gives
 * what is there. The winner releases, which pairs with a loser's acquire here and with that of each
 * look-up. It is a macro so that slots keep their types. */
#define weft_install_or_free(slot, fresh)                                                          \
    __extension__({                                                                                \
        typeof(fresh) candidate = (fresh), earlier = nullptr;                                      \
        if (!atomic_compare_exchange_strong_explicit(                                              \
                slot, &earlier, candidate, memory_order_acq_rel, memory_order_acquire)) {          \
            free(candidate);                                                                       \
            candidate = earlier;                                                                   \
        }                                                                                          \
        candidate;                                                                                 \
    })
