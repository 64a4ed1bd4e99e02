#include "layout/access.h"

#include "layout/tree.h"
#include "util/compiler.h"
#include "util/sanitizer.h"

#ifdef WEFT_WATCH_BUFFERS

void __tsan_read_range(void *start, unsigned long bytes);
void __tsan_write_range(void *start, unsigned long bytes);

/* Not instrumented, so that the fiber touches nothing but the run. */
__attribute__((no_sanitize("thread"), noinline)) static void
declare_run(void *start, size_t bytes, enum weft_access access, void *fiber)
{
    void *caller = __tsan_get_current_fiber();
    if (fiber)
        __tsan_switch_to_fiber(fiber, __tsan_switch_to_fiber_no_sync);
    if (access == WEFT_WRITES)
        __tsan_write_range(start, bytes);
    else
        __tsan_read_range(start, bytes);
    if (fiber)
        __tsan_switch_to_fiber(caller, __tsan_switch_to_fiber_no_sync);
}

/* The first `bytes` packed bytes of the tree at `origin`. */
static void declare_tree(const struct weft_layout *tree, void *origin, size_t bytes,
                         enum weft_access access, void *fiber)
{
    if (!tree || tree->sink) {
        declare_run(origin, bytes, access, fiber);
        return;
    }
    for (size_t index = 0; bytes > 0; index++) {
        struct weft_shape part = weft_tree_part(tree, index);
        size_t taken = weft_min(part.size, bytes);
        declare_tree(part.tree, weft_displace(origin, part.offset), taken, access, fiber);
        bytes -= taken;
    }
}

void weft_buffer_declare(const struct weft_buffer *buffer, enum weft_access access, void *fiber)
{
    if (buffer->bytes > 0)
        declare_tree(buffer->layout, buffer->base, buffer->bytes, access, fiber);
}

#endif
