/* A pending operation is shown to ThreadSanitizer as a thread of its own: a fiber that starts after
 * the call, accesses the whole buffer, and is joined when the program learns of the completion.
 * What the program does to the buffer in between is a race, whenever the copy really happens.
 *
 * A fiber is costly to make, so each is kept in a post. A request takes a post by exchanging
 * `taken`. That order is hidden from the tool, or it would hide races between the two threads. */
#include "p2p/watch.h"

#ifdef WEFT_WATCH_BUFFERS

#include "p2p/handle.h"
#include "util/fatal.h"
#include "util/sanitizer.h"

#include <execinfo.h>
#include <stdlib.h>

void __tsan_func_entry(void *return_address);
void __tsan_func_exit(void);
void AnnotateIgnoreSyncBegin(const char *file, int line);
void AnnotateIgnoreSyncEnd(const char *file, int line);

/* The tool tells 256 threads apart, and the program needs some. */
enum { POSTS = 128, FRAMES = 24 };

struct post {
    _Atomic bool taken;
    _Atomic(void *) fiber;      /* relaxed: `taken` hands it over */
    _Atomic(void *) last_taker; /* relaxed: a hint */
};

static struct post posts[POSTS];

struct watch {
    struct weft_operation operation;
    MPI_Request request;
    struct post *post;
};

/* A fiber knows all that its earlier takers had done, and passes that on to whoever joins it. So
 * a thread prefers a post that no other has used. Null if all are taken. */
static struct post *find_post(void *taker)
{
    for (int index = 0; index < 2 * POSTS; index++) {
        struct post *post = &posts[index % POSTS];
        void *last = atomic_load_explicit(&post->last_taker, memory_order_relaxed);
        /* Acquire: pairs with leave_post(). */
        if ((!last || last == taker || index >= POSTS) &&
            !atomic_exchange_explicit(&post->taken, true, memory_order_acquire))
            return post;
    }
    return nullptr;
}

static struct post *take_post(void)
{
    void *taker = __tsan_get_current_fiber();
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    struct post *post = find_post(taker);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
    if (post)
        atomic_store_explicit(&post->last_taker, taker, memory_order_relaxed);
    return post;
}

static void leave_post(struct post *post)
{
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    /* Release: pairs with find_post(). */
    atomic_store_explicit(&post->taken, false, memory_order_release);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
}

static void *fiber_of(struct post *post)
{
    void *fiber = atomic_load_explicit(&post->fiber, memory_order_relaxed);
    if (!fiber) {
        fiber = __tsan_create_fiber(0);
        __tsan_set_fiber_name(fiber, "pending MPI request");
        atomic_store_explicit(&post->fiber, fiber, memory_order_relaxed);
    }
    return fiber;
}

/* The tool lingers at exit while any thread is alive. */
__attribute__((destructor)) static void destroy_fibers(void)
{
    for (int index = 0; index < POSTS; index++) {
        void *fiber = atomic_load_explicit(&posts[index].fiber, memory_order_relaxed);
        if (fiber && !atomic_exchange_explicit(&posts[index].taken, true, memory_order_acquire))
            __tsan_destroy_fiber(fiber);
    }
}

/* The fiber takes on the caller's stack, so that a report names the call that began the request.
 * Not instrumented: the fiber must touch nothing but the buffer. */
__attribute__((no_sanitize("thread"), noinline)) static void
run_fiber(void *fiber, struct post *post, const struct weft_buffer *buffer, enum weft_access access)
{
    void *caller = __tsan_get_current_fiber(), *frames[FRAMES];
    int depth = backtrace(frames, FRAMES);
    __tsan_switch_to_fiber(fiber, 0);
    for (int frame = depth; frame-- > 1;)
        __tsan_func_entry(frames[frame]);
    __tsan_switch_to_fiber(caller, __tsan_switch_to_fiber_no_sync);

    weft_buffer_declare(buffer, access, fiber);

    __tsan_switch_to_fiber(fiber, __tsan_switch_to_fiber_no_sync);
    for (int frame = depth; frame-- > 1;)
        __tsan_func_exit();
    __tsan_release(&post->fiber);
    __tsan_switch_to_fiber(caller, __tsan_switch_to_fiber_no_sync);
}

static struct watch *watch_of(struct weft_operation *operation)
{
    return weft_container_of(operation, struct watch, operation);
}

static bool test_watch(struct weft_operation *operation, struct weft_request **awaited)
{
    return weft_handle_test(watch_of(operation)->request, awaited);
}

static int report_watch(struct weft_operation *operation, MPI_Status *status)
{
    struct watch *self = watch_of(operation);
    weft_tsan_acquire(&self->post->fiber);
    return weft_handle_report(self->request, status);
}

static int cancel_watch(struct weft_operation *operation)
{
    return weft_handle_cancel(watch_of(operation)->request);
}

/* A program that frees a pending request learns of its completion in ways that cannot be seen. */
static int free_watch(struct weft_operation *operation)
{
    struct watch *self = watch_of(operation);
    weft_tsan_acquire(&self->post->fiber);
    leave_post(self->post);
    int code = weft_handle_free(self->request);
    free(self);
    return code;
}

static const struct weft_operation_kind watch_kind = {
    .test = test_watch,
    .report = report_watch,
    .cancel = cancel_watch,
    .free = free_watch,
};

MPI_Request weft_watch(MPI_Request request, const struct weft_buffer *buffer,
                       enum weft_access access, int peer)
{
    struct post *post = peer != MPI_PROC_NULL && buffer->bytes > 0 ? take_post() : nullptr;
    if (!post)
        return request;
    run_fiber(fiber_of(post), post, buffer, access);
    struct watch *self = weft_allocate(sizeof *self);
    *self = (struct watch){.operation = {.kind = &watch_kind}, .request = request, .post = post};
    return weft_operation_handle(&self->operation);
}

#endif
