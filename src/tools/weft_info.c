/* weft-info: the version, what each transport finds here, and each setting with its value. */
#include "transports/catalogue.h"
#include "transports/shm/node.h"
#include "util/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "Usage: weft-info [--version | --markdown | --help]\n"
                            "Shows Weft's transports and settings, and checks the environment.\n"
                            "\n"
                            "  --version   print only the version\n"
                            "  --markdown  print the table of settings in docs/settings.md\n";

/* `earlier` lists the fabrics that are tried before it. */
static void print_fabric(const struct weft_transport_entry *entry, const char *earlier)
{
    bool has_shm = weft_settings.transports.items[0] == WEFT_TRANSPORTS_SHM;
    printf("\n%s: between %s", entry->name, has_shm ? "nodes" : "all ranks");
    if (earlier[0])
        printf(", unless %s connects them", earlier);
    putchar('\n');
    fflush(stdout); /* in case its library hangs or crashes */
    if (entry->fabric)
        entry->fabric->survey(stdout);
    else
        printf("    Cannot start: %s.\n", entry->absence);
}

/* In the order that a job tries them in. The library of one that is not allowed is left alone. */
static void print_transports(void)
{
    const struct weft_setting_list *order = &weft_settings.transports;
    char earlier[128] = "";
    for (unsigned index = 0; index < order->count; index++) {
        const struct weft_transport_entry *entry = &weft_transport_catalogue[order->items[index]];
        size_t length = strlen(earlier);
        if (order->items[index] != WEFT_TRANSPORTS_SHM) {
            print_fabric(entry, earlier);
            snprintf(earlier + length, sizeof earlier - length, "%s%s", length ? " or " : "",
                     entry->name);
        } else if (index == 0) {
            puts("\nshm: within a node");
            weft_shm_survey(stdout);
        } else {
            puts("\nshm: not used, since it is not first in WEFT_TRANSPORTS");
        }
    }
    for (unsigned transport = 0; transport < WEFT_TRANSPORT_COUNT; transport++)
        if (!weft_transport_is_allowed(transport))
            printf("\n%s: not used, since it is not in WEFT_TRANSPORTS\n",
                   weft_transport_catalogue[transport].name);
}

/* A valid value as the docs spell it. */
static struct weft_setting_text tidy(const struct weft_setting *setting)
{
    struct weft_setting_text value = {""};
    if (setting->kind == WEFT_SETTING_NAME) {
        snprintf(value.text, sizeof value.text, "%s", (const char *)setting->value);
        return value;
    }
    const char *given = getenv(setting->name);
    for (size_t length = 0; given && *given && length < sizeof value.text - 1; given++)
        if (!isspace((unsigned char)*given))
            value.text[length++] = (char)tolower((unsigned char)*given);
    return value;
}

static struct weft_setting_text default_in_words(const struct weft_setting *setting)
{
    struct weft_setting_text fallback = weft_setting_default(setting);
    return fallback.text[0] ? fallback : (struct weft_setting_text){"empty"};
}

static void print_settings(void)
{
    for (const struct weft_setting *setting = weft_setting_table; setting->name; setting++) {
        struct weft_setting_text given = tidy(setting);
        if (given.text[0])
            printf("\n%s=%s (the default is %s)\n", setting->name, given.text,
                   default_in_words(setting).text);
        else
            printf("\n%s=%s (default)\n", setting->name, weft_setting_default(setting).text);
        printf("    %s\n    Values: %s.\n", setting->summary,
               weft_setting_valid_values(setting).text);
    }
}

static void print_markdown(void)
{
    puts("| Variable | Values | Default | Meaning |\n|---|---|---|---|");
    for (const struct weft_setting *setting = weft_setting_table; setting->name; setting++)
        printf("| `%s` | %s | %s | %s |\n", setting->name, weft_setting_valid_values(setting).text,
               default_in_words(setting).text, setting->summary);
}

int main(int argc, char **argv)
{
    const char *option = argc == 2 ? argv[1] : "";
    if (argc == 1) {
        weft_settings_warn_of_unknown();
        weft_settings_load();
        puts("Weft " WEFT_VERSION ": MPI 5.0, standard ABI, MPI_THREAD_MULTIPLE");
        print_transports();
        print_settings();
    } else if (strcmp(option, "--version") == 0) {
        puts("Weft " WEFT_VERSION);
    } else if (strcmp(option, "--markdown") == 0) {
        print_markdown();
    } else if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0) {
        fputs(usage, stdout);
    } else {
        fprintf(stderr, "weft-info: unexpected argument '%s'\n%s", argv[argc - 1], usage);
        return 2;
    }
    return 0;
}
