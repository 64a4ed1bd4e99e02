/* What the programs share in which the network fails. */
#pragma once

#include "../check.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { LARGE = 1 << 18, UNSENT = 99 };

static thread_local int handled;
static bool has_handler;

// NOLINTNEXTLINE(readability-non-const-parameter): the standard gives the type
static inline void count_error(MPI_Comm *, int *code, ...)
{
    handled = *code;
}

static inline bool names_cause(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return strstr(text, ") ") && strstr(text, " to rank ");
}

static inline bool is_failure(int code, int wanted)
{
    bool was_handled = !has_handler || handled == wanted;
    handled = MPI_SUCCESS;
    return code == wanted && was_handled && names_cause(code);
}

#define FAILS(call) CHECK(is_failure(call, MPI_ERR_PROC_ABORTED))
#define FAILS_IN_STATUS(call) CHECK(is_failure(call, MPI_ERR_IN_STATUS))

/* Afterwards, this end of the connection is open. */
static inline void greet(int peer)
{
    MPI_Request send;
    MPI_Issend(nullptr, 0, MPI_INT, peer, 0, WORLD, &send);
    CHECK(!MPI_Recv(nullptr, 0, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK(!MPI_Wait(&send, MPI_STATUS_IGNORE));
}

static inline int receive_unsent(int source)
{
    return MPI_Recv(nullptr, 0, MPI_INT, source, UNSENT, WORLD, MPI_STATUS_IGNORE);
}

static inline MPI_Request post_unsent(void)
{
    MPI_Request request;
    CHECK(!MPI_Irecv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, UNSENT, WORLD, &request));
    return request;
}

/* ---- Ranks meet through files, since they have no network, or must stay out of MPI ---- */

static inline const char *file_of(const char *event, int who)
{
    static thread_local char name[64];
    snprintf(name, sizeof name, "%s-%d-%d", event, who, getppid());
    return name;
}

static inline void announce(const char *event)
{
    CHECK(close(creat(file_of(event, rank), 0600)) == 0);
}

static inline void await(const char *event, int who)
{
    while (access(file_of(event, who), F_OK) != 0)
        sleep_ms(20);
}

/* ---- A run ---- */

static inline void set_handler(const char *name)
{
    MPI_Errhandler handler = strcmp(name, "fatal") ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL;
    has_handler = !strcmp(name, "own");
    if (has_handler)
        MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
}

struct scene {
    const char *name; /* null after the last */
    void (*play)(void);
};

/* From MPI_Init to MPI_Finalize, whose error it prints. */
static inline void play(const struct scene *scene, const char *name, const char *handler)
{
    start(ANY_SIZE);
    set_handler(handler);
    while (scene->name && strcmp(scene->name, name) != 0)
        scene++;
    CHECK(scene->name);
    scene->play();

    int code = MPI_Finalize(), length, finalized;
    FAILS(code);
    MPI_Finalized(&finalized);
    CHECK(finalized);
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &length);
    puts(text);
}
