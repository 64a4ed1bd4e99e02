#include "tools/mpiexec/options.h"

#include "launch/protocol.h"
#include "tools/mpiexec/fail.h"
#include "util/fatal.h"
#include "util/setting.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "Usage: mpiexec [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM [ARGUMENT]...]...\n"
    "Runs an MPI job on this machine. Options take one dash or two.\n"
    "\n"
    "For the program that follows:\n"
    "  -n N, -np N         run N ranks of it (default 1)\n"
    "  -wdir DIRECTORY     start them in DIRECTORY\n"
    "  -env NAME VALUE     set a variable for them\n"
    "\n"
    "For the whole job:\n"
    "  -x NAME=VALUE, -genv NAME VALUE\n"
    "                      set a variable; ranks inherit all of mpiexec's in any case\n"
    "  --bind-to WHAT      share out the CPUs by hwthread, core, numa or package, or none; the\n"
    "                      default, auto, binds only if NUMA domains can be shared out evenly\n"
    "  --report-bindings   print each rank's CPUs\n"
    "  --grace SECONDS     how long ranks have to exit after a signal to stop (default 0.5)\n"
    "  --help, --version\n"
    "\n"
    "Accepted and ignored: --oversubscribe, --allow-run-as-root, --use-hwthread-cpus,\n"
    "--map-by POLICY, --mca NAME VALUE, and -host with the name of this machine.\n";

static struct options options = {.grace = 0.5};

struct parser {
    char **next;
    const char *option;   /* as typed */
    const char *attached; /* what followed '=' in the option, until it is taken */
    struct program *program;
};

static const char *take_value(struct parser *parser)
{
    const char *value = parser->attached;
    parser->attached = nullptr;
    if (!value && !*parser->next)
        errx(EXIT_USAGE, "%s needs a value", parser->option);
    return value ? value : *parser->next++;
}

static void take_number(struct parser *parser, struct weft_setting setting)
{
    const char *text = take_value(parser);
    setting.fallback = "";
    if (!weft_setting_parse(&setting, text))
        errx(EXIT_USAGE, "%s is given '%s', but needs %s", parser->option, text,
             weft_setting_valid_values(&setting).text);
}

/* NAME=VALUE, or else NAME and, if `value_follows`, VALUE. */
static struct variable take_variable(struct parser *parser, bool value_follows)
{
    const char *text = take_value(parser);
    size_t length = strcspn(text, "=");
    if (length == 0)
        errx(EXIT_USAGE, "%s is given '%s', which names no variable", parser->option, text);
    struct variable variable = {memcpy(weft_allocate_zeroed(length + 1, 1), text, length), nullptr};
    if (text[length])
        variable.value = text + length + 1;
    else if (value_follows)
        variable.value = take_value(parser);
    return variable;
}

static void set_for_all(struct variable variable)
{
    if (variable.value)
        must(setenv(variable.name, variable.value, true), "set a variable");
    free(variable.name);
}

static void on_export(struct parser *parser)
{
    set_for_all(take_variable(parser, false));
}

static void on_global_variable(struct parser *parser)
{
    set_for_all(take_variable(parser, true));
}

static void on_variable(struct parser *parser)
{
    struct program *program = parser->program;
    program->variables = weft_reallocate(program->variables, (size_t)program->variable_count + 1,
                                         sizeof *program->variables);
    program->variables[program->variable_count++] = take_variable(parser, true);
}

static void on_ranks(struct parser *parser)
{
    long ranks;
    take_number(parser, (struct weft_setting){.kind = WEFT_SETTING_INTEGER,
                                              .value = &ranks,
                                              .least = 1,
                                              .most = WEFT_MAX_RANKS});
    parser->program->ranks = (int)ranks;
}

static void on_directory(struct parser *parser)
{
    const char *directory = take_value(parser);
    struct stat status;
    if (stat(directory, &status) != 0 || access(directory, X_OK) != 0 || !S_ISDIR(status.st_mode))
        errx(EXIT_USAGE, "%s is given '%s', which is not a directory that can be entered",
             parser->option, directory);
    parser->program->directory = directory;
}

static void on_bind_to(struct parser *parser)
{
    static const struct {
        const char *word;
        enum bind_to value;
    } choices[] = {{"auto", BIND_AUTO},     {"none", BIND_NONE}, {"hwthread", BIND_HWTHREAD},
                   {"core", BIND_CORE},     {"numa", BIND_NUMA}, {"package", BIND_PACKAGE},
                   {"socket", BIND_PACKAGE}};
    const char *text = take_value(parser);
    for (size_t i = 0; i < weft_length_of(choices); i++) {
        if (strcasecmp(text, choices[i].word) == 0) {
            options.bind_to = choices[i].value;
            return;
        }
    }
    errx(EXIT_USAGE, "%s is given '%s', but needs auto, none, hwthread, core, numa or package",
         parser->option, text);
}

static void on_report_bindings(struct parser *)
{
    options.report_bindings = true;
}

static void on_grace(struct parser *parser)
{
    take_number(parser,
                (struct weft_setting){.kind = WEFT_SETTING_SECONDS, .value = &options.grace});
}

static bool is_name(const char *text, size_t length, const char *name)
{
    return strlen(name) == length && strncmp(text, name, length) == 0;
}

/* HOST[:SLOTS],... */
static void on_hosts(struct parser *parser)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    for (const char *host = take_value(parser); *host; host += strspn(host, ",")) {
        size_t length = strcspn(host, ":,");
        if (!is_name(host, length, "localhost") && !is_name(host, length, "127.0.0.1") &&
            !is_name(host, length, own))
            errx(EXIT_USAGE, "cannot start ranks on '%.*s': jobs run on this machine only",
                 (int)length, host);
        host += strcspn(host, ",");
    }
}

static void on_help(struct parser *)
{
    fputs(usage, stdout);
    exit(EXIT_SUCCESS);
}

static void on_version(struct parser *)
{
    puts("mpiexec (Weft) " WEFT_VERSION);
    exit(EXIT_SUCCESS);
}

static const struct known_option {
    const char *names[3];
    void (*handle)(struct parser *parser); /* null if the option is ignored */
    int ignored_values;
} known_options[] = {
    {{"n", "np"}, on_ranks, 0},
    {{"wdir", "wd"}, on_directory, 0},
    {{"env"}, on_variable, 0},
    {{"genv"}, on_global_variable, 0},
    {{"x"}, on_export, 0},
    {{"bind-to"}, on_bind_to, 0},
    {{"report-bindings"}, on_report_bindings, 0},
    {{"grace"}, on_grace, 0},
    {{"H", "host", "hosts"}, on_hosts, 0},
    {{"h", "help"}, on_help, 0},
    {{"V", "version"}, on_version, 0},
    {{"oversubscribe", "allow-run-as-root", "use-hwthread-cpus"}, nullptr, 0},
    {{"map-by"}, nullptr, 1},
    {{"mca"}, nullptr, 2},
};

static const struct known_option *find_option(const char *name, size_t length)
{
    for (size_t i = 0; i < weft_length_of(known_options); i++) {
        const struct known_option *known = &known_options[i];
        for (size_t j = 0; j < weft_length_of(known->names) && known->names[j]; j++)
            if (is_name(name, length, known->names[j]))
                return known;
    }
    return nullptr;
}

static void parse_option(struct parser *parser, const char *option)
{
    const char *name = option + (option[1] == '-' ? 2 : 1);
    size_t length = strcspn(name, "=");
    const struct known_option *known = find_option(name, length);
    if (!known)
        errx(EXIT_USAGE, "unknown option '%s'; see mpiexec --help", option);
    parser->option = option;
    parser->attached = name[length] ? name + length + 1 : nullptr;
    if (known->handle)
        known->handle(parser);
    for (int i = 0; i < known->ignored_values; i++)
        take_value(parser);
    if (parser->attached)
        errx(EXIT_USAGE, "%.*s takes no value", (int)strcspn(option, "="), option);
}

/* Returns whether another program follows. */
static bool parse_program(struct parser *parser)
{
    struct program *program = parser->program = &options.programs[options.program_count];
    program->index = options.program_count++;
    program->ranks = 1;
    while (*parser->next && **parser->next == '-') {
        const char *option = *parser->next++;
        if (strcmp(option, "--") == 0)
            break;
        parse_option(parser, option);
    }

    program->arguments = parser->next;
    while (*parser->next && strcmp(*parser->next, ":") != 0)
        parser->next++;
    if (parser->next == program->arguments)
        errx(EXIT_USAGE, "no program to run; see mpiexec --help");
    options.size += program->ranks;
    if (options.size > WEFT_MAX_RANKS)
        errx(EXIT_USAGE, "a job has at most %d ranks, not %d", WEFT_MAX_RANKS, options.size);

    bool has_colon = *parser->next != nullptr;
    *parser->next++ = nullptr;
    return has_colon;
}

const struct options *options_parse(int argc, char **argv)
{
    options.programs = weft_allocate_zeroed((size_t)argc, sizeof *options.programs);
    struct parser parser = {.next = argv + 1};
    while (parse_program(&parser)) {
    }
    return &options;
}
