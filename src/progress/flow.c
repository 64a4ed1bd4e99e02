/* One thread throttles a link and then reads `congested`; another clears `congested` and then frees
 * every link. Both are sequentially consistent, so no link stays throttled by mistake. `total` and
 * `in_burst` publish nothing. */
#include "progress/flow.h"

#include "progress/lane.h"
#include "progress/peer.h"

#include <malloc.h>

enum { BUDGET = 40 << 20, BURST = 16 << 20, BATCH = 64 << 10, ALLOWANCE_OF_A_LINK = 64 << 10 };

static struct {
    alignas(2 * WEFT_CACHE_LINE) _Atomic int64_t total;
    _Atomic bool in_burst;
    alignas(2 * WEFT_CACHE_LINE) _Atomic int congested;
} flow;

static void free_every_link(void)
{
    weft_for_each_bit(lane, weft_lanes_active())
        for (struct weft_inlet *inlet = weft_lane_inlets(&weft_lanes[lane]); inlet;
             inlet = inlet->next)
            inlet->reader.transport->throttle(&inlet->reader, false);
}

/* Each thread that reads links has its own malloc arena, which would keep its largest burst. */
static void return_memory_after_burst(int64_t total)
{
    if (total > BURST && !atomic_load(&flow.in_burst))
        atomic_store(&flow.in_burst, true);
    else if (total < BURST / 4 && atomic_load(&flow.in_burst) &&
             atomic_exchange(&flow.in_burst, false))
        malloc_trim(0);
}

static WEFT_NOINLINE void report(struct weft_endpoint *self)
{
    int64_t total = atomic_fetch_add(&flow.total, self->unreported_bytes) + self->unreported_bytes;
    self->unreported_bytes = 0;
    return_memory_after_burst(total);
    if (total > BUDGET && !atomic_load(&flow.congested))
        atomic_store(&flow.congested, true);
    if (atomic_load(&flow.congested) && atomic_load(&flow.total) < BUDGET / 2 &&
        atomic_exchange(&flow.congested, false))
        free_every_link();
}

static WEFT_COLD void throttle(struct weft_inlet *inlet, size_t bytes)
{
    inlet->excess_bytes += bytes;
    if (inlet->excess_bytes < ALLOWANCE_OF_A_LINK)
        return;
    inlet->excess_bytes = 0;
    inlet->reader.transport->throttle(&inlet->reader, true);
    /* A read-modify-write, which orders the transport's relaxed store before it. */
    if (!atomic_fetch_or(&flow.congested, 0))
        inlet->reader.transport->throttle(&inlet->reader, false);
}

void weft_flow_charge(struct weft_endpoint *self, struct weft_inlet *inlet, size_t bytes)
{
    self->unreported_bytes += (int64_t)bytes;
    if (weft_unlikely(self->unreported_bytes > BATCH))
        report(self);
    /* Relaxed: a later message will see it. */
    if (weft_unlikely(atomic_load_explicit(&flow.congested, memory_order_relaxed)))
        throttle(inlet, bytes);
}

void weft_flow_credit(struct weft_endpoint *self, size_t bytes)
{
    self->unreported_bytes -= (int64_t)bytes;
    /* Relaxed: a hint. Congestion must end even if many threads each free only a little. */
    if (weft_unlikely(self->unreported_bytes < -BATCH ||
                      atomic_load_explicit(&flow.congested, memory_order_relaxed)))
        report(self);
}
