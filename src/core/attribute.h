/* Attributes that a program caches on objects of any kind, and the keyvals that name them. */
#pragma once

#include "core/object.h"

/* A field of the object; all zero when it has none. */
struct weft_attributes {
    struct weft_attribute *newest;
};

/* The callbacks of every kind of object differ only in the type of the handle. */
typedef int weft_attribute_copy_function(void *handle, int keyval, void *state, void *value,
                                         void *copy, int *keep);
typedef int weft_attribute_delete_function(void *handle, int keyval, void *value, void *state);

/* Either callback may be one of the ABI's constants. */
int weft_keyval_create(enum weft_kind kind, weft_attribute_copy_function *on_copy,
                       weft_attribute_delete_function *on_delete, void *state, int *number);
int weft_keyval_free(enum weft_kind kind, int *number);

/* `number` is a keyval, and `handle` is the owner's, for the callbacks. All return an error code.
 */
int weft_attribute_set(struct weft_attributes *attributes, enum weft_kind kind, void *handle,
                       int number, void *value);
int weft_attribute_get(struct weft_attributes *attributes, enum weft_kind kind, int number,
                       void **value, int *found);
int weft_attribute_delete(struct weft_attributes *attributes, enum weft_kind kind, void *handle,
                          int number);

/* For a dup of the object `handle`. After a failure, `to` holds what was copied until then. */
int weft_attributes_copy(struct weft_attributes *from, void *handle, struct weft_attributes *to);

/* For a free: deletes them all, newest first. Stops at a callback that fails. */
int weft_attributes_delete_all(struct weft_attributes *attributes, void *handle);
