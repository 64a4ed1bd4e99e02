/* Each thread has its own stack of spare chunks, which no other thread touches. Chunks go back in
 * the reverse of the order they were taken in, so the same needs meet the same chunks again. */
#include "coll/workspace.h"

#include "util/fatal.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

/* A thread may finish far more nonblocking calls than it starts. */
enum { LARGEST_SPARE = 4 << 20, MOST_SPARES = 8 };

struct weft_workspace_chunk {
    struct weft_workspace_chunk *next;
    size_t bytes;
    int depth; /* of the stack, while this is its top */
    alignas(WEFT_CACHE_LINE) char memory[];
};

static pthread_once_t spares_once = PTHREAD_ONCE_INIT;
static pthread_key_t spares_key;

static void free_chunks(void *first)
{
    for (struct weft_workspace_chunk *chunk = first, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}

static void create_spares_key(void)
{
    if (pthread_key_create(&spares_key, free_chunks) != 0)
        weft_fatal("the process has no thread-specific key left");
}

static struct weft_workspace_chunk *spares(void)
{
    pthread_once(&spares_once, create_spares_key);
    return pthread_getspecific(spares_key);
}

static void set_spares(struct weft_workspace_chunk *first)
{
    if (pthread_setspecific(spares_key, first) != 0)
        weft_fatal("out of memory for thread-specific data");
}

static struct weft_workspace_chunk *create_chunk(size_t bytes)
{
    struct weft_workspace_chunk *chunk = nullptr;
    if (bytes <= PTRDIFF_MAX / 2)
        chunk =
            aligned_alloc(WEFT_CACHE_LINE, weft_round_up(sizeof *chunk + bytes, WEFT_CACHE_LINE));
    if (!chunk)
        weft_fatal("out of memory: a collective needs %zu bytes of scratch space", bytes);
    chunk->bytes = bytes;
    return chunk;
}

void *weft_workspace_take_chunk(struct weft_workspace *workspace, size_t bytes)
{
    struct weft_workspace_chunk *chunk = spares();
    if (chunk)
        set_spares(chunk->next);
    if (!chunk || chunk->bytes < bytes) {
        free(chunk);
        chunk = create_chunk(bytes);
    }
    chunk->next = workspace->chunks;
    workspace->chunks = chunk;
    return chunk->memory;
}

void weft_workspace_return_chunks(struct weft_workspace *workspace)
{
    struct weft_workspace_chunk *first = spares();
    while (workspace->chunks) {
        struct weft_workspace_chunk *chunk = workspace->chunks;
        workspace->chunks = chunk->next;
        chunk->depth = first ? first->depth + 1 : 1;
        if (chunk->bytes > LARGEST_SPARE || chunk->depth > MOST_SPARES) {
            free(chunk);
        } else {
            chunk->next = first;
            first = chunk;
        }
    }
    set_spares(first);
}

void weft_workspace_drop_spares(void)
{
    free_chunks(spares());
    set_spares(nullptr);
}
