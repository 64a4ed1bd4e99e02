/* A context starts narrow: its sends use the home lane, and need no stamps. When its senders keep
 * changing CPU it is widened, for good, inside the home's send guard. Each send then takes a stamp
 * and uses the lane of its tag.
 *
 * A wide send must not overtake a narrow one. So before the first on each link, the sender puts a
 * key on the home link and then a gate on the wide one, and the receiver reads no further than the
 * gate until it has the key. Keys precede their gates, so no cycle of gates can form. Widenings are
 * numbered in generations, and an outlet remembers for each home the last that it has gated. A
 * narrow send that was posted while the context widened may be behind a key; it starts a new
 * generation before its call returns. A generation is drawn only once the context is seen to be
 * wide, so the key of any later one is behind every narrow send that did not see that. */
#include "progress/widen.h"

#include "progress/outlet.h"
#include "util/settings.h"

#include <sched.h>
#include <stdio.h>

enum { CROSSINGS_TO_WIDEN = 16 };

struct weft_clock weft_clock;

static _Atomic uint64_t generations, gates;

/* The kernel uses the TSC only if it has found it to agree across CPUs. */
static bool kernel_trusts_tsc(void)
{
    char name[16] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (!file)
        return false;
    bool trusted = fgets(name, sizeof name, file) && strcmp(name, "tsc\n") == 0;
    fclose(file);
    return trusted;
}

void weft_widen_start(void)
{
    weft_clock.is_tsc = weft_settings.clock == WEFT_CLOCK_AUTO && kernel_trusts_tsc();
}

/* Sequentially consistent: either a poster's push comes first, or it sees the context wide. */
static void raise_generation(struct weft_context *context)
{
    uint64_t generation = atomic_fetch_add(&generations, 1) + 1, current = 0;
    while ((current < generation || current == WEFT_WIDENING) &&
           !atomic_compare_exchange_weak(&context->widened, &current, generation))
        continue;
}

static bool may_widen(const struct weft_context *context)
{
    return !(context->key.context & WEFT_CONTEXT_INTERNAL) &&
           weft_settings.spread != WEFT_SPREAD_NEVER;
}

void weft_widen_init(struct weft_context *context)
{
    if (may_widen(context) && weft_settings.spread == WEFT_SPREAD_ALWAYS)
        raise_generation(context);
}

void weft_widen_observe(struct weft_endpoint *self, struct weft_context *context)
{
    if (context->last_sender == self || !may_widen(context))
        return;
    /* Threads that take turns on one CPU share its cache, and are faster on one lane. */
    int cpu = sched_getcpu();
    if (cpu != context->last_cpu && ++context->crossings == CROSSINGS_TO_WIDEN)
        atomic_store(&context->widened, WEFT_WIDENING);
    context->last_sender = self;
    context->last_cpu = cpu;
}

void weft_widen_cover_late_send(struct weft_context *context)
{
    if (atomic_load(&context->widened))
        raise_generation(context);
}

WEFT_COLD void weft_widen_gate(struct weft_endpoint *self, struct weft_outlet *outlet,
                               struct weft_context *context)
{
    if (weft_widened(context) == WEFT_WIDENING)
        raise_generation(context);
    uint64_t generation = weft_widened(context);
    unsigned home = weft_home_of(context->key.context);
    /* Relaxed: the number need only be unique. */
    struct weft_key name = {.context = atomic_fetch_add_explicit(&gates, 1, memory_order_relaxed),
                            .tag = (int)outlet->lane};
    struct weft_request *key = weft_errand_new(self, WEFT_ROLE_NOTICE, name);
    struct weft_request *gate = weft_errand_new(self, WEFT_ROLE_NOTICE, name);
    key->task.kind = WEFT_GATE_KEY;
    gate->task.kind = WEFT_GATE;
    key->outlet = weft_outlet_to(self, outlet->process, home);
    gate->outlet = outlet;
    weft_outlet_submit(self, key);
    weft_race_window();
    weft_outlet_submit(self, gate);
    /* Release: pairs with weft_widen_is_gated(). To overwrite a higher one costs only a gate. */
    atomic_store_explicit(&outlet->gated[home], generation, memory_order_release);
}
