/* The kinds of setting: what text each accepts, and the value that it stands for. */
#pragma once

#include <sched.h>
#include <stddef.h>

enum weft_setting_kind {
    WEFT_SETTING_CHOICE,  /* an enum */
    WEFT_SETTING_LIST,    /* a struct weft_setting_list */
    WEFT_SETTING_INTEGER, /* a long */
    WEFT_SETTING_SECONDS, /* a double */
    WEFT_SETTING_TIMEOUT, /* a double above 0 */
    WEFT_SETTING_CPUS,    /* a cpu_set_t */
    WEFT_SETTING_NAME,    /* a string of WEFT_SETTING_NAME_BYTES */
};

enum { WEFT_SETTING_NAME_BYTES = 81, WEFT_SETTING_LIST_ITEMS = 8 };

/* Enumerators, each once, in the order given. */
struct weft_setting_list {
    bool is_all; /* none was named, so they are in the order declared */
    unsigned count;
    unsigned items[WEFT_SETTING_LIST_ITEMS];
};

struct weft_setting {
    const char *name;
    const char *summary;
    enum weft_setting_kind kind;
    void *value;
    const char *fallback;    /* the default as a user would write it; a choice has its first */
    const char *enumerators; /* of a choice or a list: "NAME_FIRST, NAME_SECOND" */
    long least, most;        /* of an integer */
};

struct weft_setting_text {
    char text[256];
};

/* Stores the value, or returns false. Blanks at either end do not matter, nor does letter case but
 * in a name. Text that is null or blank gives the default. */
bool weft_setting_parse(const struct weft_setting *setting, const char *text);

/* What parsing accepts, in words that can follow "must be". */
struct weft_setting_text weft_setting_valid_values(const struct weft_setting *setting);

struct weft_setting_text weft_setting_default(const struct weft_setting *setting);
