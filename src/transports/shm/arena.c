/* Pieces of the file are mapped on first use; threads race to install a mapping, and losers undo
 * theirs. Allocation moves one of two counters, in the file's first page, that all processes share:
 * the heap grows from the start, and segments from the end. Each moves its own and then reads the
 * other, sequentially consistently, so they never overlap. */
#include "transports/shm/arena.h"

#include "util/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

constexpr uint64_t PIECE_BYTES = UINT64_C(16) << 20;
constexpr uint64_t LARGEST_ARENA = UINT64_C(1) << 40;
constexpr uint64_t LARGEST_FILE = UINT64_C(1) << 60;

static struct {
    int file;
    uint64_t origin, heap_start, size, end;
    _Atomic(char *) pieces[LARGEST_ARENA / PIECE_BYTES];
} arena;

static _Atomic uint64_t *heap_used(void)
{
    return weft_arena_at(0);
}

static _Atomic uint64_t *segments_used(void)
{
    return heap_used() + 1;
}

static uint64_t page_bytes(void)
{
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

void weft_arena_open(int file, uint64_t origin, uint64_t fixed_bytes)
{
    struct rlimit file_size;
    getrlimit(RLIMIT_FSIZE, &file_size);
    arena.file = file;
    arena.origin = origin;
    arena.heap_start = WEFT_ARENA_FIXED + weft_round_up(fixed_bytes, WEFT_PAGE);
    uint64_t end = weft_min(LARGEST_FILE, file_size.rlim_cur);
    if (origin + arena.heap_start >= end)
        weft_fatal("shared memory needs a sparse file of over %zu bytes, but the limit on a "
                   "file's size (ulimit -f) is %zu",
                   (size_t)(origin + arena.heap_start), (size_t)end);
    arena.size = weft_min(LARGEST_ARENA, end) - origin;
    arena.end = end & ~(page_bytes() - 1);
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
    char *piece = mmap(nullptr, PIECE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, arena.file,
                       (off_t)(arena.origin + index * PIECE_BYTES));
    if (piece == MAP_FAILED)
        weft_fatal("cannot map the job's shared memory: %s", strerror(errno));
    /* A forked child would keep the memory alive, and a core dump would fill in its holes. */
    madvise(piece, PIECE_BYTES, MADV_DONTFORK);
    madvise(piece, PIECE_BYTES, MADV_DONTDUMP);
    char *installed = nullptr;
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
        uint64_t start = arena.heap_start + atomic_fetch_add(heap_used(), bytes);
        if (start + bytes > arena.size ||
            arena.origin + start + bytes > arena.end - atomic_load(segments_used()))
            weft_fatal("the job's shared memory is full at %zu bytes (see ulimit -f)",
                       (size_t)arena.size);
        if (start / PIECE_BYTES == (start + bytes - 1) / PIECE_BYTES)
            return start;
    }
}

void weft_arena_discard(uint64_t offset, size_t bytes)
{
    /* The system's pages may be larger than ours, and the kernel would round the length up. */
    uint64_t page = page_bytes();
    uint64_t start = weft_round_up(offset, page), end = (offset + bytes) & ~(page - 1);
    if (start < end)
        madvise(weft_arena_at(start), end - start, MADV_REMOVE);
}

static bool fits(uint64_t used, uint64_t bytes)
{
    uint64_t heap_end = arena.origin + arena.heap_start + atomic_load(heap_used());
    return bytes <= arena.end - used && arena.end - used - bytes >= heap_end;
}

struct weft_segment weft_segment_reserve(uint64_t bytes)
{
    bytes = weft_round_up(bytes, page_bytes());
    uint64_t used = atomic_load(segments_used());
    do {
        if (!fits(used, bytes))
            return (struct weft_segment){};
    } while (!atomic_compare_exchange_weak(segments_used(), &used, used + bytes));
    return (struct weft_segment){fits(used, bytes) ? arena.end - used - bytes : 0, bytes};
}

/* Only the newest segment's place is used again. Without a limit on files, there are plenty. */
void weft_segment_release(struct weft_segment segment)
{
    fallocate(arena.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)segment.place,
              (off_t)segment.bytes);
    uint64_t used = arena.end - segment.place;
    atomic_compare_exchange_strong(segments_used(), &used, used - segment.bytes);
}

void *weft_segment_map(struct weft_segment segment)
{
    void *memory = mmap(nullptr, segment.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, arena.file,
                        (off_t)segment.place);
    return memory == MAP_FAILED ? nullptr : memory;
}
