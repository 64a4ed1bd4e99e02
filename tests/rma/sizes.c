/* ranks: 2 */
/* time limit: 120 */
/* Puts and gets of every size, 64 in flight, on each flavour of window and in each kind of epoch.
 * The full form goes up to 64 MiB. Where 64 do not fit in the window, the gets share their sources,
 * and the puts their targets and their values. */
#include "window.h"

enum { IN_FLIGHT = 64 };

static size_t window_bytes;
static unsigned char *local;

static void fill(unsigned char *bytes, size_t count, unsigned seed)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (unsigned char)(i + (i >> 8) + (i >> 16) + seed);
}

static bool is_filled(const unsigned char *bytes, size_t count, unsigned seed)
{
    unsigned char wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong |= bytes[i] ^ (unsigned char)(i + (i >> 8) + (i >> 16) + seed);
    return !wrong;
}

static void check_size(const struct window *window, enum synchronization kind, size_t bytes)
{
    static unsigned seed;
    size_t slots = bytes * IN_FLIGHT <= window_bytes ? IN_FLIGHT : window_bytes / bytes,
           used = slots * bytes;
    unsigned char *memory = window->base;
    MPI_Aint start = window->starts[next_rank()];
    fill(local, used, ++seed + rank);
    memory[used] = local[used] = 0xee;
    for (int is_get = 0; is_get < 2; is_get++) {
        open_epoch(window->win, kind);
        for (size_t i = 0; i < IN_FLIGHT; i++) {
            size_t offset = i % slots * bytes;
            if (is_get)
                MPI_Get(local + offset, (int)bytes, MPI_BYTE, next_rank(), start + (MPI_Aint)offset,
                        (int)bytes, MPI_BYTE, window->win);
            else
                MPI_Put(local + offset, (int)bytes, MPI_BYTE, next_rank(), start + (MPI_Aint)offset,
                        (int)bytes, MPI_BYTE, window->win);
        }
        close_epoch(window->win, kind);
        CHECK(is_get ? is_filled(local, used, seed + rank)
                     : is_filled(memory, used, seed + last_rank()));
        CHECK(memory[used] == 0xee && local[used] == 0xee);
        memset(local, 0, used);
    }
}

int main(void)
{
    start(2);
    size_t largest = sized(256 << 10, 64 << 20);
    largest = emulated ? 128 << 10 : largest;
    /* Only an optimised build is spared the reports of accesses that overlap. */
    window_bytes = full && native ? 2 * largest : IN_FLIGHT * largest;
    local = malloc(window_bytes + 1);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        struct window window = window_create(flavor, window_bytes + 1);
        for (enum synchronization kind = 0; kind < SYNCHRONIZATIONS; kind++)
            for (size_t bytes = 0, step = 0; bytes <= largest;
                 bytes = bytes ? 2 * bytes : 1, step++)
                /* The flavours take turns at the long ones, and in the guest at all. */
                if ((bytes < 32 << 10 && !emulated) || (step + kind) % FLAVORS == flavor)
                    check_size(&window, kind, bytes);
        window_destroy(&window);
    }
    free(local);
    return finish();
}
