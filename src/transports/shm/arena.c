/* Pieces of the file are mapped on first use; threads race to install a mapping, and losers undo
 * theirs. Allocation moves one counter, in the file's first page, that all processes share. */
#include "transports/shm/arena.h"

#include "util/fatal.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PIECE_BYTES (UINT64_C(16) << 20)
#define LARGEST_ARENA (UINT64_C(1) << 40)

static struct {
    int file;
    uint64_t origin, heap_start, size;
    _Atomic(char *) pieces[LARGEST_ARENA / PIECE_BYTES];
} arena;

static _Atomic uint64_t *heap_used(void)
{
    return weft_arena_at(0);
}

void weft_arena_open(int file, uint64_t origin, uint64_t fixed_bytes)
{
    struct rlimit file_size;
    getrlimit(RLIMIT_FSIZE, &file_size);
    arena.file = file;
    arena.origin = origin;
    arena.heap_start = WEFT_ARENA_FIXED + weft_round_up(fixed_bytes, WEFT_PAGE);
    uint64_t end = weft_min(LARGEST_ARENA, file_size.rlim_cur);
    if (origin + arena.heap_start >= end)
        weft_fatal("shared memory needs a sparse file of over %zu bytes, but the limit on a "
                   "file's size (ulimit -f) is %zu",
                   (size_t)(origin + arena.heap_start), (size_t)end);
    arena.size = end - origin;
    if (ftruncate(file, (off_t)end) != 0)
        weft_fatal("cannot size the job's shared memory: %s", strerror(errno));
}

void weft_arena_close(void)
{
    /* Relaxed: one thread is left. */
    uint64_t end = arena.heap_start + atomic_load_explicit(heap_used(), memory_order_relaxed);
    for (size_t index = 0; index * PIECE_BYTES < end; index++) {
        char *piece = atomic_load_explicit(&arena.pieces[index], memory_order_relaxed);
        if (piece)
            munmap(piece, PIECE_BYTES);
    }
}

static WEFT_COLD char *map_piece(size_t index)
{
    char *piece = mmap(NULL, PIECE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, arena.file,
                       (off_t)(arena.origin + index * PIECE_BYTES));
    if (piece == MAP_FAILED)
        weft_fatal("cannot map the job's shared memory: %s", strerror(errno));
    /* A forked child would keep the memory alive, and a core dump would fill in its holes. */
    madvise(piece, PIECE_BYTES, MADV_DONTFORK);
    madvise(piece, PIECE_BYTES, MADV_DONTDUMP);
    char *installed = NULL;
    /* Release: pairs with the acquire in weft_arena_at(). */
    if (atomic_compare_exchange_strong_explicit(&arena.pieces[index], &installed, piece,
                                                memory_order_acq_rel, memory_order_acquire))
        return piece;
    munmap(piece, PIECE_BYTES);
    return installed;
}

void *weft_arena_at(uint64_t offset)
{
    size_t index = offset / PIECE_BYTES;
    char *piece = atomic_load_explicit(&arena.pieces[index], memory_order_acquire);
    return (piece ? piece : map_piece(index)) + offset % PIECE_BYTES;
}

uint64_t weft_arena_allocate(size_t bytes)
{
    for (;;) {
        /* Relaxed: the counter publishes nothing. */
        uint64_t start =
            arena.heap_start + atomic_fetch_add_explicit(heap_used(), bytes, memory_order_relaxed);
        if (start + bytes > arena.size)
            weft_fatal("the job's shared memory is full at %zu bytes (see ulimit -f)",
                       (size_t)arena.size);
        if (start / PIECE_BYTES == (start + bytes - 1) / PIECE_BYTES)
            return start;
    }
}

void weft_arena_discard(uint64_t offset, size_t bytes)
{
    /* The system's pages may be larger than ours, and the kernel would round the length up. */
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t start = weft_round_up(offset, page), end = (offset + bytes) & ~(page - 1);
    if (start < end)
        madvise(weft_arena_at(start), end - start, MADV_REMOVE);
}
