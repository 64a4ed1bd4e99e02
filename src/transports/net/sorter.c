#include "transports/net/sorter.h"

#include "util/fatal.h"

#include <stdlib.h>
#include <string.h>

struct early {
    struct weft_link link;
    uint64_t number;
    size_t bytes;
    alignas(uint64_t) char message[];
};

static struct early *early_at(struct weft_link *link)
{
    return weft_container_of(link, struct early, link);
}

/* It most often goes last, so the search starts there. */
static void keep(struct weft_sorter *sorter, uint64_t number, const void *message, size_t bytes)
{
    struct early *copy = weft_allocate(sizeof *copy + bytes);
    *copy = (struct early){.number = number, .bytes = bytes};
    memcpy(copy->message, message, bytes);
    bool is_first = !sorter->early || copy->number < early_at(sorter->early)->number;
    struct weft_link *successor = sorter->early;
    while (!is_first && early_at(successor->previous)->number > copy->number)
        successor = successor->previous;
    weft_chain_append(&successor, &copy->link);
    if (is_first)
        sorter->early = &copy->link;
}

static struct early *pop_early(struct weft_sorter *sorter)
{
    struct early *copy = early_at(sorter->early);
    weft_chain_remove(&sorter->early, &copy->link);
    return copy;
}

void weft_sorter_add(struct weft_sorter *sorter, uint64_t number, const void *message, size_t bytes,
                     weft_sorter_taker *take, void *context)
{
    if (number > sorter->next)
        keep(sorter, number, message, bytes);
    if (number != sorter->next)
        return;
    sorter->next++;
    take(context, message, bytes);
    while (sorter->early && early_at(sorter->early)->number <= sorter->next) {
        struct early *copy = pop_early(sorter);
        if (copy->number == sorter->next) {
            sorter->next++;
            take(context, copy->message, copy->bytes);
        }
        free(copy);
    }
}

void weft_sorter_clear(struct weft_sorter *sorter)
{
    while (sorter->early)
        free(pop_early(sorter));
}
