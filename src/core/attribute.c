/* One lock guards the keyvals and the attribute list of every object. Callbacks may call MPI, so
 * they run without it, on attributes that are in no list and that only the caller can reach.
 *
 * Each attribute holds a reference to its keyval, as does the program until it frees the keyval.
 * The rest of a keyval is constant while it has references. */
#include "core/attribute.h"

#include "core/error.h"
#include "core/error_code.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdlib.h>

struct keyval {
    int number;
    enum weft_kind kind;
    weft_attribute_copy_function *on_copy;
    weft_attribute_delete_function *on_delete;
    void *state;
    long references;
    bool freed;
    struct keyval *next_spare;
};

struct weft_attribute {
    struct weft_attribute *next;
    struct keyval *keyval;
    void *value;
};

/* The ABI keeps the numbers below for predefined keyvals. */
enum { FIRST_KEYVAL = WEFT_PREDEFINED_HANDLES };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct keyval **keyvals;
static int keyval_count;
static struct keyval *spare_keyvals;

/* ---- With the lock held ---- */

static struct keyval *find_keyval(enum weft_kind kind, int number)
{
    if (number < FIRST_KEYVAL || number - FIRST_KEYVAL >= keyval_count)
        return nullptr;
    struct keyval *keyval = keyvals[number - FIRST_KEYVAL];
    return keyval->references > 0 && keyval->kind == kind ? keyval : nullptr;
}

static struct keyval *take_spare_keyval(void)
{
    struct keyval *keyval = spare_keyvals;
    if (keyval) {
        spare_keyvals = keyval->next_spare;
        return keyval;
    }
    keyval = weft_allocate(sizeof *keyval);
    keyval->number = FIRST_KEYVAL + keyval_count;
    keyvals = weft_make_room(keyvals, keyval_count, sizeof(struct keyval *));
    keyvals[keyval_count++] = keyval;
    return keyval;
}

static void release_keyval(struct keyval *keyval)
{
    if (--keyval->references == 0) {
        keyval->next_spare = spare_keyvals;
        spare_keyvals = keyval;
    }
}

static void push(struct weft_attribute **list, struct weft_attribute *attribute)
{
    attribute->next = *list;
    *list = attribute;
}

static struct weft_attribute *pop(struct weft_attribute **list)
{
    struct weft_attribute *attribute = *list;
    if (attribute)
        *list = attribute->next;
    return attribute;
}

static void push_new(struct weft_attribute **list, struct keyval *keyval, void *value)
{
    struct weft_attribute *attribute = weft_allocate(sizeof *attribute);
    *attribute = (struct weft_attribute){.keyval = keyval, .value = value};
    keyval->references++;
    push(list, attribute);
}

/* The link to the attribute, or else the end of the list. */
static struct weft_attribute **find_link(struct weft_attributes *attributes,
                                         const struct keyval *keyval)
{
    struct weft_attribute **link = &attributes->newest;
    while (*link && (*link)->keyval != keyval)
        link = &(*link)->next;
    return link;
}

static void discard(struct weft_attribute *attribute)
{
    if (attribute)
        release_keyval(attribute->keyval);
    free(attribute);
}

/* ---- Keyvals ---- */

static int refuse_keyval(int number)
{
    if (number == MPI_KEYVAL_INVALID)
        return weft_error(MPI_ERR_KEYVAL, "the keyval is MPI_KEYVAL_INVALID");
    return weft_error(MPI_ERR_KEYVAL, "%d is not a keyval made for this kind of object", number);
}

int weft_keyval_create(enum weft_kind kind, weft_attribute_copy_function *on_copy,
                       weft_attribute_delete_function *on_delete, void *state, int *number)
{
    pthread_mutex_lock(&lock);
    struct keyval *keyval = take_spare_keyval();
    *number = keyval->number;
    *keyval = (struct keyval){.number = *number,
                              .kind = kind,
                              .on_copy = on_copy,
                              .on_delete = on_delete,
                              .state = state,
                              .references = 1};
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

int weft_keyval_free(enum weft_kind kind, int *number)
{
    pthread_mutex_lock(&lock);
    struct keyval *keyval = find_keyval(kind, *number);
    /* Some libraries free a keyval in its delete callback, so once for each of its attributes. */
    if (keyval && !keyval->freed) {
        keyval->freed = true;
        release_keyval(keyval);
    }
    pthread_mutex_unlock(&lock);
    if (!keyval)
        return refuse_keyval(*number);
    *number = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* ---- Attributes ---- */

/* A callback may return any number, but the program must be able to ask for its class. */
static int refuse_callback(int code, const char *role, const struct keyval *keyval)
{
    bool is_code = weft_error_class_of(code) != MPI_UNDEFINED;
    return weft_error(is_code ? code : MPI_ERR_OTHER, "the %s callback of keyval %d returned %d",
                      role, keyval->number, code);
}

/* Deletes an attribute that was taken out of `attributes`, if there is one. Should its callback
 * fail, it goes back in, in place of any successor. */
static int retire(struct weft_attributes *attributes, void *handle,
                  struct weft_attribute *attribute)
{
    if (!attribute)
        return MPI_SUCCESS;
    const struct keyval *keyval = attribute->keyval;
    int code = MPI_SUCCESS;
    if (keyval->on_delete)
        code = keyval->on_delete(handle, keyval->number, attribute->value, keyval->state);
    pthread_mutex_lock(&lock);
    if (code) {
        code = refuse_callback(code, "delete", keyval);
        discard(pop(find_link(attributes, keyval)));
        push(&attributes->newest, attribute);
    } else {
        discard(attribute);
    }
    pthread_mutex_unlock(&lock);
    return code;
}

/* Deletes the attribute, and in the same step sets it to `*value` unless that is null. */
static int replace(struct weft_attributes *attributes, enum weft_kind kind, void *handle,
                   int number, void *const *value)
{
    pthread_mutex_lock(&lock);
    struct keyval *keyval = find_keyval(kind, number);
    struct weft_attribute *old = pop(find_link(attributes, keyval));
    if (keyval && value)
        push_new(&attributes->newest, keyval, *value);
    pthread_mutex_unlock(&lock);
    return keyval ? retire(attributes, handle, old) : refuse_keyval(number);
}

int weft_attribute_set(struct weft_attributes *attributes, enum weft_kind kind, void *handle,
                       int number, void *value)
{
    return replace(attributes, kind, handle, number, &value);
}

int weft_attribute_delete(struct weft_attributes *attributes, enum weft_kind kind, void *handle,
                          int number)
{
    return replace(attributes, kind, handle, number, nullptr);
}

int weft_attribute_get(struct weft_attributes *attributes, enum weft_kind kind, int number,
                       void **value, int *found)
{
    pthread_mutex_lock(&lock);
    const struct keyval *keyval = find_keyval(kind, number);
    const struct weft_attribute *attribute = *find_link(attributes, keyval);
    *found = attribute != nullptr;
    if (attribute)
        *value = attribute->value;
    pthread_mutex_unlock(&lock);
    return keyval ? MPI_SUCCESS : refuse_keyval(number);
}

/* Turns the value of `attribute` into its copy's, and says whether there is to be a copy. */
static int run_copy_callback(struct weft_attribute *attribute, void *handle, int *keep)
{
    const struct keyval *keyval = attribute->keyval;
    *keep = keyval->on_copy == (weft_attribute_copy_function *)MPI_COMM_DUP_FN;
    if (*keep || !keyval->on_copy)
        return MPI_SUCCESS;
    int code = keyval->on_copy(handle, keyval->number, keyval->state, attribute->value,
                               (void *)&attribute->value, keep);
    return code ? refuse_callback(code, "copy", keyval) : MPI_SUCCESS;
}

int weft_attributes_copy(struct weft_attributes *from, void *handle, struct weft_attributes *to)
{
    struct weft_attribute *oldest_first = nullptr;
    pthread_mutex_lock(&lock);
    for (const struct weft_attribute *source = from->newest; source; source = source->next)
        push_new(&oldest_first, source->keyval, source->value);
    pthread_mutex_unlock(&lock);

    int code = MPI_SUCCESS;
    while (oldest_first) {
        struct weft_attribute *attribute = pop(&oldest_first);
        int keep = false;
        if (!code)
            code = run_copy_callback(attribute, handle, &keep);
        pthread_mutex_lock(&lock);
        if (keep && !code)
            push(&to->newest, attribute);
        else
            discard(attribute);
        pthread_mutex_unlock(&lock);
    }
    return code;
}

int weft_attributes_delete_all(struct weft_attributes *attributes, void *handle)
{
    /* No other thread uses an object that is being freed, so this list needs no lock. */
    int code = MPI_SUCCESS;
    while (attributes->newest && !code)
        code = retire(attributes, handle, pop(&attributes->newest));
    return code;
}
