#include "util/setting.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_blanks(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool is_blank(const char *text)
{
    return *skip_blanks(text) == '\0';
}

/* Not tolower(): the program may have chosen a locale in which 'I' is not the capital of 'i'. */
static char lower_case(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

/* The word that users write for an enumerator; empty past the last. */
static struct weft_setting_text choice_word(const struct weft_setting *setting, int index)
{
    struct weft_setting_text word = {""};
    const char *enumerator = setting->enumerators;
    for (; index > 0; index--) {
        enumerator = strchr(enumerator, ',');
        if (!enumerator)
            return word;
        enumerator = skip_blanks(enumerator + 1);
    }
    enumerator += strlen(setting->name) + strlen("_");
    for (size_t i = 0, length = strcspn(enumerator, ", "); i < length; i++)
        word.text[i] = lower_case(enumerator[i]);
    return word;
}

static bool take_mark(const char **text, char mark)
{
    bool found = **text == mark;
    *text += found;
    return found;
}

/* If the word stands next, up to a comma or the end, moves `text` to that comma or end. */
static bool take_word(const char **text, const char *word)
{
    const char *rest = skip_blanks(*text);
    for (; *word; word++, rest++)
        if (lower_case(*rest) != *word)
            return false;
    rest = skip_blanks(rest);
    if (*rest && *rest != ',')
        return false;
    *text = rest;
    return true;
}

static bool is_word(const char *text, const char *word)
{
    return take_word(&text, word) && !*text;
}

static bool take_choice(const struct weft_setting *setting, const char **text, unsigned *choice)
{
    for (int index = 0;; index++) {
        struct weft_setting_text word = choice_word(setting, index);
        if (!word.text[0])
            return false;
        if (take_word(text, word.text)) {
            *choice = (unsigned)index;
            return true;
        }
    }
}

static bool parse_choice(const struct weft_setting *setting, const char *text, unsigned *choice)
{
    text = is_word(text, "0") ? "off" : is_word(text, "1") ? "on" : text;
    return take_choice(setting, &text, choice) && !*text;
}

static void add_to_list(struct weft_setting_list *list, unsigned item)
{
    for (unsigned index = 0; index < list->count; index++)
        if (list->items[index] == item)
            return;
    list->items[list->count++] = item;
}

static bool parse_list(const struct weft_setting *setting, const char *text,
                       struct weft_setting_list *list)
{
    *list = (struct weft_setting_list){.is_all = is_word(text, "all")};
    if (list->is_all) {
        for (int index = 0; choice_word(setting, index).text[0]; index++)
            add_to_list(list, (unsigned)index);
        return true;
    }
    do {
        unsigned choice;
        if (!take_choice(setting, &text, &choice))
            return false;
        add_to_list(list, choice);
    } while (take_mark(&text, ','));
    return true;
}

static bool parse_name(const char *text, char *name)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length >= WEFT_SETTING_NAME_BYTES)
        return false;
    memcpy(name, text, length);
    name[length] = '\0';
    return true;
}

/* Reads a number in the range, and moves `text` past it and the blanks that follow. */
static bool take_integer(const char **text, long least, long most, long *value)
{
    char *end;
    errno = 0;
    *value = strtol(*text, &end, 10);
    bool valid = end != *text && errno == 0 && *value >= least && *value <= most;
    *text = skip_blanks(end);
    return valid;
}

/* Not strtod(): the decimal point must not depend on the program's locale. */
static bool parse_seconds(const char *text, double *seconds)
{
    double digits = 0, scale = 1;
    int count = 0;
    for (bool in_fraction = false;; text++, count++) {
        in_fraction = in_fraction || take_mark(&text, '.');
        if (!isdigit((unsigned char)*text))
            break;
        digits = digits * 10 + (*text - '0');
        scale *= in_fraction ? 10 : 1;
    }
    *seconds = digits / scale;
    return count > 0 && *seconds <= 1e9 && is_blank(text);
}

static bool parse_cpus(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    if (is_word(text, "none"))
        return true;
    do {
        long first, last;
        if (!take_integer(&text, 0, CPU_SETSIZE - 1, &first))
            return false;
        last = first;
        if (take_mark(&text, '-') && !take_integer(&text, first, CPU_SETSIZE - 1, &last))
            return false;
        for (long cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, cpus);
    } while (take_mark(&text, ','));
    return is_blank(text);
}

bool weft_setting_parse(const struct weft_setting *setting, const char *text)
{
    struct weft_setting_text fallback = weft_setting_default(setting);
    text = !text || is_blank(text) ? fallback.text : skip_blanks(text);
    switch (setting->kind) {
    case WEFT_SETTING_CHOICE:
        return parse_choice(setting, text, setting->value);
    case WEFT_SETTING_LIST:
        return parse_list(setting, text, setting->value);
    case WEFT_SETTING_INTEGER:
        return take_integer(&text, setting->least, setting->most, setting->value) && !*text;
    case WEFT_SETTING_SECONDS:
        return parse_seconds(text, setting->value);
    case WEFT_SETTING_TIMEOUT:
        return parse_seconds(text, setting->value) && *(double *)setting->value > 0;
    case WEFT_SETTING_CPUS:
        return parse_cpus(text, setting->value);
    case WEFT_SETTING_NAME:
        return parse_name(text, setting->value);
    }
    return false;
}

struct weft_setting_text weft_setting_default(const struct weft_setting *setting)
{
    if (setting->kind == WEFT_SETTING_CHOICE)
        return choice_word(setting, 0);
    struct weft_setting_text fallback;
    snprintf(fallback.text, sizeof fallback.text, "%s", setting->fallback);
    return fallback;
}

static struct weft_setting_text list_choices(const struct weft_setting *setting)
{
    struct weft_setting_text list = choice_word(setting, 0);
    for (int index = 1; choice_word(setting, index).text[0]; index++) {
        bool is_last = !choice_word(setting, index + 1).text[0];
        size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%.32s", is_last ? " or " : ", ",
                 choice_word(setting, index).text);
    }
    return list;
}

struct weft_setting_text weft_setting_valid_values(const struct weft_setting *setting)
{
    struct weft_setting_text words = {""};
    switch (setting->kind) {
    case WEFT_SETTING_CHOICE:
        return list_choices(setting);
    case WEFT_SETTING_LIST:
        snprintf(words.text, sizeof words.text, "%.200s, several with commas between, or all",
                 list_choices(setting).text);
        break;
    case WEFT_SETTING_INTEGER:
        snprintf(words.text, sizeof words.text, "a whole number from %ld to %ld", setting->least,
                 setting->most);
        break;
    case WEFT_SETTING_SECONDS:
        return (struct weft_setting_text){"a number of seconds, such as 30 or 0.5"};
    case WEFT_SETTING_TIMEOUT:
        return (struct weft_setting_text){"a number of seconds above 0"};
    case WEFT_SETTING_CPUS:
        snprintf(words.text, sizeof words.text, "a list of CPUs below %d, such as 0,4-7, or none",
                 CPU_SETSIZE);
        break;
    case WEFT_SETTING_NAME:
        snprintf(words.text, sizeof words.text, "a name of at most %d characters",
                 WEFT_SETTING_NAME_BYTES - 1);
        break;
    }
    return words;
}
