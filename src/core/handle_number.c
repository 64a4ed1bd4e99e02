/* A predefined handle is its own number. Any other gets one when first asked, and that address
 * keeps it for good: objects then need no field for it and no step when they are freed, and as
 * allocators reuse addresses, the table stays in proportion to the most objects ever alive. */
#include "core/handle_number.h"

#include "core/object.h"
#include "util/fatal.h"

#include <pthread.h>
#include <search.h>

struct numbered {
    void *handle;
    int number;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *entries; /* a tree of tsearch(3), by handle */
static void **handles;
static int count;

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct numbered *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct numbered *)right)->handle;
    return (a > b) - (a < b);
}

static const struct numbered *add_entry(void *handle)
{
    struct numbered *entry = weft_allocate(sizeof *entry);
    *entry = (struct numbered){handle, WEFT_PREDEFINED_HANDLES + count};
    if (!tsearch(entry, &entries, by_handle))
        weft_fatal("out of memory: cannot give a number to %d handles", count);
    handles = (void **)weft_make_room((void *)handles, count, sizeof *handles);
    handles[count++] = handle;
    return entry;
}

int weft_handle_to_number(void *handle)
{
    if (weft_handle_is_predefined(handle))
        return (int)(uintptr_t)handle;
    pthread_mutex_lock(&lock);
    const struct numbered **known =
        tfind(&(struct numbered){.handle = handle}, &entries, by_handle);
    int number = (known ? *known : add_entry(handle))->number;
    pthread_mutex_unlock(&lock);
    return number;
}

void *weft_handle_from_number(int number)
{
    if (number < WEFT_PREDEFINED_HANDLES)
        return number < 0 ? nullptr : (void *)(uintptr_t)number;
    int index = number - WEFT_PREDEFINED_HANDLES;
    pthread_mutex_lock(&lock);
    void *handle = index < count ? handles[index] : nullptr;
    pthread_mutex_unlock(&lock);
    return handle;
}
