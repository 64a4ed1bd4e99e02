/* The references that operations hold to layouts.
 *
 * Threads often send with one datatype, and its count would be a cache line that they all write. So
 * each thread has a purse of spare references to the layouts that it used last. They are in the
 * shared count like any other; retaining spends one and releasing puts one back. No other thread
 * touches a purse. A destroyed layout thus lasts until it has left every purse: when other layouts
 * push it out, or the thread ends. */
#include "layout/tree.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdlib.h>

enum { POCKETS = 8, WITHDRAWAL = 1024 };

struct purse {
    struct pocket {
        struct weft_layout *layout;
        long spare; /* at least 1, which keeps the address from being used again */
    } pockets[POCKETS];
    unsigned next_victim;
};

static thread_local struct purse *purse;
static pthread_key_t key; /* only for its destructor */

static void empty_pocket(struct pocket *pocket)
{
    weft_tree_drop(pocket->layout, pocket->spare);
    *pocket = (struct pocket){};
}

static void close_purse(void *)
{
    for (size_t i = 0; purse && i < POCKETS; i++)
        empty_pocket(&purse->pockets[i]);
    free(purse);
    purse = nullptr;
}

/* Not at the first use, which nonblocking calls of other threads would then have to wait for. */
__attribute__((constructor)) static void create_key(void)
{
    if (pthread_key_create(&key, close_purse) != 0)
        weft_fatal("the process has no thread-specific key left");
}

static struct pocket *find_pocket(const struct weft_layout *layout)
{
    for (size_t i = 0; purse && i < POCKETS; i++)
        if (purse->pockets[i].layout == layout)
            return &purse->pockets[i];
    return nullptr;
}

static WEFT_NOINLINE struct pocket *open_pocket(struct weft_layout *layout)
{
    if (!purse) {
        purse = weft_allocate_lines(sizeof *purse);
        if (pthread_setspecific(key, purse) != 0)
            weft_fatal("out of memory for thread-specific data");
    }
    struct pocket *pocket = find_pocket(nullptr);
    if (!pocket) {
        pocket = &purse->pockets[purse->next_victim++ % POCKETS];
        empty_pocket(pocket);
    }
    pocket->layout = layout;
    return pocket;
}

void weft_layout_retain(struct weft_layout *layout)
{
    if (!weft_tree_is_counted(layout))
        return;
    struct pocket *pocket = find_pocket(layout);
    if (!pocket)
        pocket = open_pocket(layout);
    if (pocket->spare <= 1) {
        weft_tree_take(layout, WITHDRAWAL);
        pocket->spare += WITHDRAWAL;
    }
    pocket->spare--;
}

/* This opens no pocket, which could keep a layout that has already been destroyed. */
void weft_layout_release(struct weft_layout *layout)
{
    if (!weft_tree_is_counted(layout))
        return;
    struct pocket *pocket = find_pocket(layout);
    if (pocket)
        pocket->spare++;
    else
        weft_tree_drop(layout, 1);
}

void weft_layout_destroy(struct weft_layout *layout)
{
    struct pocket *pocket = layout ? find_pocket(layout) : nullptr;
    if (pocket)
        empty_pocket(pocket);
    weft_tree_drop(layout, 1);
}
