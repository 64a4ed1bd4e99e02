/* Each info object has a lock, which guards its entries. */
#include "core/info.h"

#include "core/text.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct entry {
    char *key;
    char *value;
};

struct weft_info {
    enum weft_kind kind;
    int count;
    struct entry *entries;
    pthread_mutex_t lock;
};

struct weft_info weft_info_environment = {.kind = WEFT_KIND_INFO,
                                          .lock = PTHREAD_MUTEX_INITIALIZER};

struct weft_info *weft_info_create(void)
{
    struct weft_info *info = weft_allocate_zeroed(1, sizeof *info);
    info->kind = WEFT_KIND_INFO;
    pthread_mutex_init(&info->lock, nullptr);
    return info;
}

static void append(struct weft_info *info, const char *key, const char *value)
{
    info->entries = weft_make_room(info->entries, info->count, sizeof *info->entries);
    info->entries[info->count++] = (struct entry){weft_text_duplicate(key, MPI_MAX_INFO_KEY),
                                                  weft_text_duplicate(value, MPI_MAX_INFO_VAL)};
}

static void discard(struct entry *entry)
{
    free(entry->key);
    free(entry->value);
}

static struct entry *find(struct weft_info *info, const char *key)
{
    for (int i = 0; i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return nullptr;
}

struct weft_info *weft_info_copy(struct weft_info *info)
{
    struct weft_info *copy = weft_info_create();
    pthread_mutex_lock(&info->lock);
    for (int i = 0; i < info->count; i++)
        append(copy, info->entries[i].key, info->entries[i].value);
    pthread_mutex_unlock(&info->lock);
    return copy;
}

void weft_info_clear(struct weft_info *info)
{
    pthread_mutex_lock(&info->lock);
    while (info->count > 0)
        discard(&info->entries[--info->count]);
    free(info->entries);
    info->entries = nullptr;
    pthread_mutex_unlock(&info->lock);
}

void weft_info_destroy(struct weft_info *info)
{
    weft_info_clear(info);
    pthread_mutex_destroy(&info->lock);
    weft_object_free(info);
}

void weft_info_set(struct weft_info *info, const char *key, const char *value)
{
    pthread_mutex_lock(&info->lock);
    struct entry *entry = find(info, key);
    if (entry) {
        free(entry->value);
        entry->value = weft_text_duplicate(value, MPI_MAX_INFO_VAL);
    } else {
        append(info, key, value);
    }
    pthread_mutex_unlock(&info->lock);
}

void weft_info_set_number(struct weft_info *info, const char *key, long value)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", value);
    weft_info_set(info, key, text);
}

void weft_info_set_flag(struct weft_info *info, const char *key, bool value)
{
    weft_info_set(info, key, value ? "true" : "false");
}

bool weft_info_get(struct weft_info *info, const char *key, char value[MPI_MAX_INFO_VAL])
{
    if (!info)
        return false;
    pthread_mutex_lock(&info->lock);
    const struct entry *entry = find(info, key);
    if (entry)
        weft_text_copy(value, MPI_MAX_INFO_VAL, entry->value);
    pthread_mutex_unlock(&info->lock);
    return entry;
}

bool weft_info_get_key(struct weft_info *info, int index, char *key)
{
    pthread_mutex_lock(&info->lock);
    bool found = index < info->count;
    if (found)
        weft_text_copy(key, MPI_MAX_INFO_KEY, info->entries[index].key);
    pthread_mutex_unlock(&info->lock);
    return found;
}

bool weft_info_delete(struct weft_info *info, const char *key)
{
    pthread_mutex_lock(&info->lock);
    struct entry *entry = find(info, key);
    if (entry) {
        discard(entry);
        size_t following = (size_t)(&info->entries[--info->count] - entry);
        memmove(entry, entry + 1, following * sizeof *entry);
    }
    pthread_mutex_unlock(&info->lock);
    return entry;
}

int weft_info_count(struct weft_info *info)
{
    pthread_mutex_lock(&info->lock);
    int count = info->count;
    pthread_mutex_unlock(&info->lock);
    return count;
}
