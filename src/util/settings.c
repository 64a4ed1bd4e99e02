#include "util/settings.h"

#include "util/fatal.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "WEFT_"

struct weft_settings weft_settings;

#define ENTRY(variable, field, text, ...)                                                          \
    {.name = #variable, .value = &weft_settings.field, .summary = text, __VA_ARGS__},
#define CHOICE(variable, field, text, ...)                                                         \
    ENTRY(variable, field, text, .kind = WEFT_SETTING_CHOICE, .enumerators = #__VA_ARGS__)
#define LIST(variable, field, text, ...)                                                           \
    ENTRY(variable, field, text, .kind = WEFT_SETTING_LIST, .enumerators = #__VA_ARGS__,           \
          .fallback = "all")
#define INTEGER(variable, field, text, usual, low, high)                                           \
    ENTRY(variable, field, text, .kind = WEFT_SETTING_INTEGER, .fallback = #usual, .least = (low), \
          .most = (high))
#define SECONDS(variable, field, text, usual)                                                      \
    ENTRY(variable, field, text, .kind = WEFT_SETTING_SECONDS, .fallback = #usual)
#define TIMEOUT(variable, field, text, usual)                                                      \
    ENTRY(variable, field, text, .kind = WEFT_SETTING_TIMEOUT, .fallback = #usual)
#define NAME(variable, field, text)                                                                \
    ENTRY(variable, field, text, .kind = WEFT_SETTING_NAME, .fallback = "")
#define CPUS(variable, field, text)                                                                \
    ENTRY(variable, field, text, .kind = WEFT_SETTING_CPUS, .fallback = "none")

const struct weft_setting weft_setting_table[] = {
#include "util/settings.def"
    {.name = nullptr},
};

/* What mpiexec tells its ranks, and what the compiler wrappers read. */
static const char *const other_variables[] = {"WEFT_JOB",    "WEFT_RANK", "WEFT_SIZE",
                                              "WEFT_APPNUM", "WEFT_CC",   "WEFT_CXX"};

void weft_settings_load(void)
{
    for (const struct weft_setting *setting = weft_setting_table; setting->name; setting++) {
        const char *text = getenv(setting->name);
        if (!weft_setting_parse(setting, text))
            weft_fatal("%s is '%s', but must be %s", setting->name, text,
                       weft_setting_valid_values(setting).text);
    }
}

enum { LONGEST_NAME = 63 };

/* How many letters must be added, dropped or changed to turn `typed` into `name`. */
static size_t edit_distance(const char *typed, const char *name)
{
    size_t length = strlen(typed), row[LONGEST_NAME + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (toupper((unsigned char)typed[i - 1]) != *name);
            diagonal = row[i];
            row[i] = weft_min(changed, weft_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static const char *nearest_setting(const char *typed)
{
    const char *nearest = weft_setting_table->name;
    for (const struct weft_setting *setting = weft_setting_table; setting->name; setting++)
        if (edit_distance(typed, setting->name) < edit_distance(typed, nearest))
            nearest = setting->name;
    return nearest;
}

static bool is_known(const char *name)
{
    for (size_t i = 0; i < weft_length_of(other_variables); i++)
        if (strcmp(name, other_variables[i]) == 0)
            return true;
    return strcmp(name, nearest_setting(name)) == 0;
}

/* A script's own variable may well begin with "weft_". */
static bool seems_meant_for_weft(const char *name)
{
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 ||
           edit_distance(name, nearest_setting(name)) == 0;
}

void weft_settings_warn_of_unknown(void)
{
    for (char **variable = environ; variable && *variable; variable++) {
        if (strncasecmp(*variable, PREFIX, strlen(PREFIX)) != 0)
            continue;
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*variable, "="), *variable);
        if (seems_meant_for_weft(name) && !is_known(name))
            dprintf(STDERR_FILENO, "weft: ignoring %s, which is not a setting; did you mean %s?\n",
                    name, nearest_setting(name));
    }
}
