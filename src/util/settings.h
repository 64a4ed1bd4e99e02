/* The settings of settings.def, which users give as environment variables. */
#pragma once

#include "util/setting.h"

#define CHOICE(variable, field, summary, ...) enum weft_##field##_choice{__VA_ARGS__};
#define LIST CHOICE
#define INTEGER(...)
#define SECONDS(...)
#define TIMEOUT(...)
#define NAME(...)
#define CPUS(...)
#include "util/settings.def"
#undef CHOICE
#undef LIST
#undef INTEGER
#undef SECONDS
#undef TIMEOUT
#undef NAME
#undef CPUS

struct weft_settings {
#define CHOICE(variable, field, ...) enum weft_##field##_choice field;
#define LIST(variable, field, ...) struct weft_setting_list field;
#define INTEGER(variable, field, ...) long field;
#define SECONDS(variable, field, ...) double field;
#define TIMEOUT SECONDS
#define NAME(variable, field, ...) char field[WEFT_SETTING_NAME_BYTES];
#define CPUS(variable, field, ...) cpu_set_t field;
#include "util/settings.def"
#undef CHOICE
#undef LIST
#undef INTEGER
#undef SECONDS
#undef TIMEOUT
#undef NAME
#undef CPUS
};

/* Constant after weft_settings_load(). */
extern struct weft_settings weft_settings;

/* Ends with an entry that has no name. */
extern const struct weft_setting weft_setting_table[];

/* Ends the process if a value is bad. */
void weft_settings_load(void);

/* Warns of each WEFT_ variable that means nothing. One process of a job calls it. */
void weft_settings_warn_of_unknown(void);
