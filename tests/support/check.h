/* What the test programs share. A test exits with 0 if it passes, and SKIP if it cannot run. */
#pragma once

#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD

enum { SKIP = 77 };

/* Of WORLD, after start(). */
static int rank, size;

/* Whether to run at full size, rather than for a second or two. */
static bool full;

/* Whether time and memory mean anything: false under a sanitizer, and in the guest. */
static bool native;

/* Whether this is the guest with verbs devices, whose processor is emulated. */
static bool emulated;

static bool unmet;

__attribute__((constructor)) static void read_test_form(void)
{
    full = getenv("TEST_FULL") != nullptr;
    emulated = getenv("TEST_EMULATED") != nullptr;
    native = getenv("TEST_INSTRUMENTED") == nullptr && !emulated;
}

/* Of a test's short form: a sanitizer makes each round many times slower, and the guest more so. */
static inline int scaled(int rounds)
{
    int share = native || full ? 1 : emulated ? 32 : 4;
    return (rounds + share - 1) / share;
}

/* Under a sanitizer the full form gets all of the short form's rounds; more would take hours. */
static inline int sized(int short_form, int full_form)
{
    return full && native ? full_form : scaled(short_form);
}

[[noreturn]] static inline void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "WRONG on rank %d: %s:%d: %s\n", rank, file, line, condition);
    _Exit(EXIT_FAILURE); /* mpiexec ends the other ranks */
}

/* A wrong value: says where, and ends the job. */
#define CHECK(ok) ((ok) ? (void)0 : check_failed(__FILE__, __LINE__, #ok))

/* A demand on time or memory (main thread only): says so, goes on, and fails in finish(). */
#define DEMAND(ok, ...)                                                                            \
    do {                                                                                           \
        if (native && !(ok)) {                                                                     \
            char why_[200];                                                                        \
            snprintf(why_, sizeof why_, __VA_ARGS__);                                              \
            fprintf(stderr, "UNMET on rank %d: %s\n", rank, why_);                                 \
            unmet = true;                                                                          \
        }                                                                                          \
    } while (0)

enum { ANY_SIZE = 0 };

/* `ranks` is the size that the job must have, or ANY_SIZE. */
static inline void start(int ranks)
{
    int level;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(level == MPI_THREAD_MULTIPLE);
    CHECK(ranks == ANY_SIZE || size == ranks);
}

/* Returns the exit status. */
static inline int finish(void)
{
    return MPI_Finalize() != MPI_SUCCESS || unmet;
}

struct job {
    pthread_t thread;
    void (*body)(int);
    int id;
};

static inline void *run_job(void *argument)
{
    struct job *job = argument;
    job->body(job->id);
    return nullptr;
}

/* Runs body(0) .. body(count - 1), each in a new thread, and joins them. */
static inline void run_threads(int count, void (*body)(int))
{
    struct job jobs[count];
    for (int i = 0; i < count; i++) {
        jobs[i] = (struct job){.body = body, .id = i};
        CHECK(pthread_create(&jobs[i].thread, nullptr, run_job, &jobs[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(jobs[i].thread, nullptr) == 0);
}

/* ---- Time and memory, all without entering MPI ---- */

static inline double seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline double now(void)
{
    return seconds(CLOCK_MONOTONIC);
}

static inline void compute(double duration)
{
    double end = now() + duration;
    while (now() < end) {
    }
}

static inline void sleep_ms(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left)) {
    }
}

static inline double peak_mib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* ---- Payloads are ramps: first, first + 1, ... ---- */

static inline int *ints(size_t count)
{
    int *values = calloc(count ? count : 1, sizeof *values);
    CHECK(values);
    return values;
}

static inline int *ramp(int *values, size_t count, int first)
{
    for (size_t i = 0; i < count; i++)
        values[i] = first + (int)i;
    return values;
}

static inline bool is_ramp(const int *values, size_t count, int first)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != first + (int)i)
            return false;
    return true;
}

static inline int int_count(const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    return count;
}
