#include "transports/report.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "util/fatal.h"
#include "util/futex.h"
#include "util/settings.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 4, MOST_EXAMPLES = 4, NAP_MICROSECONDS = 200 };

/* For one rank to start. A rank may be waiting for rank 0 before it does. */
constexpr int64_t PATIENCE = 5 * WEFT_SECOND;

static const struct weft_setting_list *const order = &weft_settings.transports;

/* What a process says of itself. */
struct profile {
    enum weft_progress_choice progress;
    long pollers;
    bool has_checksums;
    cpu_set_t binding;
};

static_assert(sizeof(struct profile) <= WEFT_CARD_BYTES, "the directory has room for it");

/* ---- Rows of alike ranks ---- */

/* Ranks of one kind share a row, which gives their first few details as examples. */
struct trait {
    char kind[80], detail[64];
};

struct row {
    hwloc_bitmap_t ranks;
    struct trait examples[MOST_EXAMPLES];
    int example_count;
    bool has_more;
};

struct rows {
    struct row rows[MOST_ROWS];
    int count, ranks_left_out;
};

static hwloc_bitmap_t empty_set(void)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    if (!set)
        weft_fatal("out of memory: cannot describe the job");
    return set;
}

/* As in 0-3,8. */
static void write_ranges(char *text, size_t bytes, hwloc_const_bitmap_t set)
{
    size_t room = bytes - strlen("...");
    if ((size_t)hwloc_bitmap_list_snprintf(text, room, set) >= room)
        memcpy(strrchr(text, ',') + 1, "...", sizeof "...");
}

static const char *plural(long count)
{
    return count == 1 ? "" : "s";
}

static void add_example(struct row *row, const struct trait *trait)
{
    for (int index = 0; index < row->example_count; index++)
        if (strcmp(row->examples[index].detail, trait->detail) == 0)
            return;
    row->has_more = row->example_count == MOST_EXAMPLES;
    if (!row->has_more)
        row->examples[row->example_count++] = *trait;
}

static void add_rank(struct rows *rows, int rank, const struct trait *trait)
{
    int index = 0;
    while (index < rows->count && strcmp(rows->rows[index].examples[0].kind, trait->kind) != 0)
        index++;
    if (index == MOST_ROWS) {
        rows->ranks_left_out++;
        return;
    }
    if (index == rows->count)
        rows->rows[rows->count++].ranks = empty_set();
    hwloc_bitmap_set(rows->rows[index].ranks, (unsigned)rank);
    add_example(&rows->rows[index], trait);
}

static void begin_line(FILE *out, const char *topic)
{
    fprintf(out, "weft:   %-10s", topic);
}

static void print_row(FILE *out, const struct row *row)
{
    char ranks[32];
    write_ranges(ranks, sizeof ranks, row->ranks);
    fprintf(out, "rank%s %s: %s", plural(hwloc_bitmap_weight(row->ranks)), ranks,
            row->examples[0].kind);
    if (row->examples[0].detail[0]) {
        for (int index = 0; index < row->example_count; index++)
            fprintf(out, "%s%s", index ? "; " : " (", row->examples[index].detail);
        fputs(row->has_more ? "; ...)" : ")", out);
    }
    fputc('\n', out);
}

static void print_and_free(FILE *out, const char *topic, struct rows *rows)
{
    for (int index = 0; index < rows->count; index++) {
        begin_line(out, index ? "" : topic);
        print_row(out, &rows->rows[index]);
        hwloc_bitmap_free(rows->rows[index].ranks);
    }
    if (rows->ranks_left_out) {
        begin_line(out, "");
        fprintf(out, "and %d other rank%s\n", rows->ranks_left_out, plural(rows->ranks_left_out));
    }
}

/* ---- Transports ---- */

static const struct weft_card *card_of(unsigned transport, int rank)
{
    return weft_directory_look_up(weft_transport_catalogue[transport].card, rank);
}

/* As weft_transport_to() and weft_network_to() choose, but for any two ranks. */
static unsigned carrier(const struct weft_selection *selection, int rank, int other)
{
    for (unsigned index = 0; index < order->count && !selection->shares_memory(rank, other);
         index++) {
        unsigned transport = order->items[index];
        uint32_t reach = transport == WEFT_TRANSPORTS_SHM ? 0 : card_of(transport, rank)->reach;
        if (reach && reach == card_of(transport, other)->reach)
            return transport;
    }
    return WEFT_TRANSPORTS_SHM;
}

static bool uses(const struct weft_selection *selection, int rank, unsigned transport)
{
    if (transport != WEFT_TRANSPORTS_SHM && !card_of(transport, rank)->reach)
        return false;
    for (int other = 0; other < weft_job.size; other++)
        if (other != rank && carrier(selection, rank, other) == transport)
            return true;
    return false;
}

static const char *role_of_shm(const struct weft_selection *selection)
{
    if (order->items[0] != WEFT_TRANSPORTS_SHM)
        return "passed over: it is not first in WEFT_TRANSPORTS";
    for (int rank = 0; rank < weft_job.size; rank++)
        if (uses(selection, rank, WEFT_TRANSPORTS_SHM))
            return "used within nodes";
    return "not needed";
}

static void print_fabric(FILE *out, const struct weft_selection *selection, unsigned transport)
{
    struct rows devices = {};
    for (int rank = 0; rank < weft_job.size; rank++) {
        if (!uses(selection, rank, transport))
            continue;
        struct trait trait;
        snprintf(trait.kind, sizeof trait.kind, "%s", card_of(transport, rank)->device);
        snprintf(trait.detail, sizeof trait.detail, "%s", card_of(transport, rank)->location);
        add_rank(&devices, rank, &trait);
    }
    const char *shortcoming = selection->shortcomings[transport];
    if (shortcoming)
        fprintf(out, "%s: %s\n", devices.count ? "used by some, but not all" : "passed over",
                shortcoming);
    else if (!devices.count)
        fputs("not needed\n", out);
    else if (order->items[0] == WEFT_TRANSPORTS_SHM)
        fputs("used between nodes\n", out);
    else
        fputs("used within and between nodes\n", out);
    print_and_free(out, "", &devices);
}

static void print_transports(FILE *out, const struct weft_selection *selection)
{
    for (unsigned index = 0; index < order->count; index++) {
        begin_line(out, weft_transport_catalogue[order->items[index]].name);
        if (order->items[index] == WEFT_TRANSPORTS_SHM)
            fprintf(out, "%s\n", role_of_shm(selection));
        else
            print_fabric(out, selection, order->items[index]);
    }
    for (unsigned transport = 0; transport < WEFT_TRANSPORT_COUNT; transport++) {
        if (weft_transport_is_allowed(transport))
            continue;
        begin_line(out, weft_transport_catalogue[transport].name);
        fputs("not in WEFT_TRANSPORTS\n", out);
    }
}

/* ---- Profiles ---- */

static void await_profiles(void)
{
    for (int rank = 0; rank < weft_job.size; rank++) {
        int64_t deadline = weft_nanoseconds() + PATIENCE;
        for (; !weft_directory_has_card(WEFT_PROFILE_CARD, rank); usleep(NAP_MICROSECONDS))
            if (weft_nanoseconds() > deadline)
                return;
    }
}

static void describe_progress(const struct profile *profile, struct trait *trait)
{
    if (profile->progress == WEFT_PROGRESS_DEDICATED)
        snprintf(trait->kind, sizeof trait->kind, "dedicated, %ld thread%s", profile->pollers,
                 plural(profile->pollers));
    else
        snprintf(trait->kind, sizeof trait->kind, "%s",
                 profile->progress == WEFT_PROGRESS_MANUAL ? "manual" : "cooperative");
}

static void describe_checksums(const struct profile *profile, struct trait *trait)
{
    snprintf(trait->kind, sizeof trait->kind, "%s", profile->has_checksums ? "on" : "off");
}

static void describe_binding(const struct profile *profile, struct trait *trait)
{
    hwloc_bitmap_t cpus = empty_set();
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &profile->binding))
            hwloc_bitmap_set(cpus, cpu);
    int count = hwloc_bitmap_weight(cpus);
    snprintf(trait->kind, sizeof trait->kind, "%d CPU%s", count, plural(count));
    write_ranges(trait->detail, sizeof trait->detail, cpus);
    hwloc_bitmap_free(cpus);
}

static void print_profiles(FILE *out, const char *topic,
                           void (*describe)(const struct profile *, struct trait *))
{
    struct rows rows = {};
    for (int rank = 0; rank < weft_job.size; rank++) {
        struct trait trait = {.kind = "not yet started"};
        if (weft_directory_has_card(WEFT_PROFILE_CARD, rank))
            describe(weft_directory_look_up(WEFT_PROFILE_CARD, rank), &trait);
        add_rank(&rows, rank, &trait);
    }
    print_and_free(out, topic, &rows);
}

/* In one write, so that no other rank's output comes between the lines. */
static WEFT_COLD void print_table(const struct weft_selection *selection)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        weft_fatal("out of memory: cannot describe the job");
    int nodes = 1 + weft_job_node_of(weft_job.size - 1);
    fprintf(out, "weft: %d rank%s on %d node%s\n", weft_job.size, plural(weft_job.size), nodes,
            plural(nodes));
    print_transports(out, selection);
    await_profiles();
    print_profiles(out, "progress", describe_progress);
    print_profiles(out, "checksums", describe_checksums);
    print_profiles(out, "binding", describe_binding);
    fclose(out);
    dprintf(STDERR_FILENO, "%s", text);
    free(text);
}

void weft_transports_report(const struct weft_selection *selection)
{
    struct profile own = {.progress = weft_settings.progress,
                          .pollers = weft_settings.progress_threads,
                          .has_checksums = weft_settings.checksum == WEFT_CHECKSUM_ON};
    sched_getaffinity(0, sizeof own.binding, &own.binding);
    weft_directory_publish(WEFT_PROFILE_CARD, &own, sizeof own);
    if (weft_job.rank == 0 && weft_settings.verbose)
        print_table(selection);
}
