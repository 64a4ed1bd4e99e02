/* The protocol is in update.h. New values are worked out for many items at once, from a snapshot,
 * and then swapped in; what has changed since the snapshot is worked out again. */
#include "rma/update.h"

#include "util/sanitizer.h"

#include <assert.h>
#include <ck_pr.h>

#ifdef CK_F_PR_CAS_64_2
enum { WIDEST_SWAP = 16 };
#else
enum { WIDEST_SWAP = 8 };
#endif

enum { PIECE_BYTES = 2048, MOST_RUNS = 128 };

struct piece {
    struct weft_update update;
    weft_kernel *kernel; /* null unless the operator has one */
    size_t item_bytes;
    bool only_reads;
    alignas(WEFT_CACHE_LINE) char operand[PIECE_BYTES];
    alignas(WEFT_CACHE_LINE) char before[PIECE_BYTES];
    alignas(WEFT_CACHE_LINE) char after[PIECE_BYTES];
};

/* Sets these bytes of `after`. Returns false if they need not be stored. */
static bool work_out(struct piece *piece, size_t offset, size_t bytes)
{
    if (piece->kernel) {
        piece->kernel(piece->before + offset, piece->operand + offset, piece->after + offset,
                      bytes / piece->item_bytes);
        return true;
    }
    if (!piece->update.op && memcmp(piece->before, piece->operand + bytes, bytes) != 0)
        return false;
    memcpy(piece->after + offset, piece->operand + offset, bytes);
    return true;
}

#define FOR_EACH_WIDTH(X) X(uint8_t) X(uint16_t) X(uint32_t) X(uint64_t)

static void load(const void *target, void *value, size_t bytes)
{
#define LOAD(Type)                                                                                 \
    if (bytes == sizeof(Type))                                                                     \
        memcpy(value, &(Type){atomic_load((const _Atomic(Type) *)target)}, sizeof(Type));
    FOR_EACH_WIDTH(LOAD)
}

/* After false, `before` has what was found. */
static bool swap(void *target, void *before, void *after, size_t bytes)
{
#ifdef CK_F_PR_CAS_64_2
    if (bytes == WIDEST_SWAP) {
        alignas(WIDEST_SWAP) uint64_t found[2];
        ck_pr_fence_release();
        bool is_swapped = ck_pr_cas_64_2_value(target, before, after, found);
        ck_pr_fence_acquire();
        if (!is_swapped)
            memcpy(before, found, sizeof found);
        return is_swapped;
    }
#endif
#define SWAP(Type)                                                                                 \
    if (bytes == sizeof(Type))                                                                     \
        return atomic_compare_exchange_strong((_Atomic(Type) *)target, (Type *)before,             \
                                              *(Type *)after);
    FOR_EACH_WIDTH(SWAP)
    return false;
}

/* The run is at `offset` in the piece. */
static void update_atomically(struct piece *piece, size_t offset, struct iovec run)
{
    char *target = run.iov_base;
    size_t item = piece->item_bytes;
    assert(item > 0);
    if (piece->only_reads || run.iov_len == item) {
        for (size_t done = 0; done < run.iov_len; done += item)
            load(target + done, piece->before + offset + done, item);
    } else {
        weft_tsan_enter_library();
        memcpy(piece->before + offset, target, run.iov_len);
        weft_tsan_leave_library();
    }
    if (piece->only_reads || !work_out(piece, offset, run.iov_len))
        return;
    for (size_t done = 0, width; done < run.iov_len; done += width) {
        size_t at = offset + done;
        bool is_wide =
            (uintptr_t)(target + done) % WIDEST_SWAP == 0 && run.iov_len - done >= WIDEST_SWAP;
        width = is_wide ? WIDEST_SWAP : item;
        while (!swap(target + done, piece->before + at, piece->after + at, width) &&
               work_out(piece, at, width))
            continue;
    }
}

/* These bytes of `target` are at `offset` in the piece. */
static void update_under_lock(struct piece *piece, size_t offset, struct weft_win_locks *locks,
                              const struct weft_buffer *target, size_t first, size_t bytes)
{
    weft_locks_begin_update(locks);
    weft_buffer_pack(target, first, piece->before + offset, bytes);
    if (!piece->only_reads && work_out(piece, offset, bytes))
        weft_buffer_unpack(target, first, piece->after + offset, bytes);
    weft_locks_end_update(locks);
}

static void update_piece(struct piece *piece, struct weft_win_locks *locks,
                         const struct weft_buffer *target, size_t first, size_t bytes)
{
    size_t item = piece->item_bytes;
    if (item > sizeof(uint64_t) || (MPI_Count)item != piece->update.basic->extent) {
        update_under_lock(piece, 0, locks, target, first, bytes);
        return;
    }
    struct iovec runs[MOST_RUNS];
    size_t count = weft_buffer_list_runs(target, first, bytes, runs, MOST_RUNS);
    for (size_t index = 0, offset = 0; index < count; offset += runs[index++].iov_len) {
        if ((uintptr_t)runs[index].iov_base & (item - 1))
            update_under_lock(piece, offset, locks, target, first + offset, runs[index].iov_len);
        else
            update_atomically(piece, offset, runs[index]);
    }
}

void weft_update_apply(struct weft_update update, struct weft_win_locks *locks,
                       const struct weft_buffer *target, const struct weft_buffer *operand,
                       const struct weft_buffer *result)
{
    struct piece piece;
    piece.update = update;
    piece.item_bytes = (size_t)update.basic->size;
    size_t updated = update.op ? operand->bytes : target->bytes;
    bool has_kernel = update.op && updated > 0 && update.op->handle != MPI_REPLACE;
    piece.kernel = has_kernel ? weft_op_packed_kernel(update.op, update.basic) : nullptr;
    size_t items = weft_min(PIECE_BYTES / piece.item_bytes, target->layout ? MOST_RUNS : SIZE_MAX);
    for (size_t done = 0, bytes; done < target->bytes; done += bytes) {
        piece.only_reads = done >= updated;
        bytes =
            weft_min((piece.only_reads ? target->bytes : updated) - done, items * piece.item_bytes);
        if (!piece.only_reads)
            weft_buffer_pack(operand, done, piece.operand, update.op ? bytes : 2 * bytes);
        update_piece(&piece, locks, target, done, bytes);
        if (result)
            weft_buffer_unpack(result, done, piece.before, bytes);
    }
}
