/* mpiexec's command line. */
#pragma once

#include "util/compiler.h"

enum bind_to { BIND_AUTO, BIND_NONE, BIND_HWTHREAD, BIND_CORE, BIND_NUMA, BIND_PACKAGE };

struct variable {
    char *name;
    const char *value;
};

/* One of the parts of the command line that colons separate. */
struct program {
    int index;
    int ranks;
    char **arguments;           /* ends with null */
    const char *directory;      /* null for mpiexec's own */
    struct variable *variables; /* for this program alone */
    int variable_count;
};

struct options {
    struct program *programs;
    int program_count;
    int size; /* of the job */
    enum bind_to bind_to;
    bool report_bindings;
    double grace; /* seconds between a signal to stop and SIGKILL */
};

/* Variables meant for all ranks go into this process's environment. Exits on a bad command line,
 * and after --help or --version. */
const struct options *options_parse(int argc, char **argv);
