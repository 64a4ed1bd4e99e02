#include "core/environment.h"

#include "core/text.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The words of a command line, each with its terminator, as far as two info values can hold. */
struct command_line {
    char text[2 * MPI_MAX_INFO_VAL];
    size_t length;
};

static void join_command_line(struct command_line *line, int argc, char *const *argv)
{
    for (int i = 0; i < argc && argv[i] && line->length < sizeof line->text; i++) {
        size_t room = sizeof line->text - line->length;
        line->length += (size_t)weft_text_copy(line->text + line->length, room, argv[i]) + 1;
    }
}

static void read_command_line(struct command_line *line)
{
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t length = read(file, line->text, sizeof line->text - 1);
    line->length = length > 0 ? (size_t)length : 0;
    close(file);
}

static void describe_command(struct weft_info *info, int argc, char *const *argv)
{
    struct command_line line = {};
    if (argv && argc > 0)
        join_command_line(&line, argc, argv);
    else
        read_command_line(&line);
    if (line.length == 0)
        return;
    weft_info_set(info, "command", line.text);

    size_t arguments = strlen(line.text) + 1;
    if (arguments >= line.length)
        return;
    for (size_t i = arguments; i + 1 < line.length; i++)
        if (line.text[i] == '\0')
            line.text[i] = ' ';
    weft_info_set(info, "argv", line.text + arguments);
}

void weft_environment_describe(struct weft_info *info, int argc, char *const *argv)
{
    describe_command(info, argc, argv);
    struct utsname system;
    if (uname(&system) == 0) {
        weft_info_set(info, "host", system.nodename);
        weft_info_set(info, "arch", system.machine);
    }
    char folder[MPI_MAX_INFO_VAL];
    if (getcwd(folder, sizeof folder))
        weft_info_set(info, "wdir", folder);
    weft_info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    weft_info_set(info, "mpi_initial_errhandler", "mpi_errors_are_fatal");
}
