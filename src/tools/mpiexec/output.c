/* A thread of its own does the carrying, so that a slow reader holds up the ranks that write but
 * never the watch over them. From output_start() until it is joined, it alone touches the streams
 * and sinks. */
#include "tools/mpiexec/output.h"

#include "tools/mpiexec/fail.h"
#include "util/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum {
    CHUNK = 64 << 10,
    LONGEST_LINE = 4 << 20, /* a longer one goes out in pieces */
    PROMPT_DELAY_MS = 100,  /* after this much silence, a terminal shows unfinished lines */
};

struct sink {
    int descriptor;
    bool is_terminal;
    int error;
    const struct stream *mid_line; /* whose unfinished line was written last */
};

struct stream {
    int descriptor; /* -1 once closed */
    struct sink *sink;
    char *held; /* the start of a line */
    size_t held_length;
};

static struct sink sinks[2];
static struct sink *error_sink; /* the first, if both are the same file */
static struct stream *streams;  /* null if ranks write directly */
static size_t stream_count;
static bool prompt_is_held;
static int readable, stop;
static pthread_t carrier;

static void write_all(struct sink *sink, const char *bytes, size_t length)
{
    while (length > 0 && !sink->error) {
        ssize_t written = write(sink->descriptor, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = sink->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink->error = errno;
        }
    }
}

static void emit(const struct stream *stream, const char *bytes, size_t length)
{
    struct sink *sink = stream->sink;
    if (length == 0)
        return;
    if (sink->mid_line && sink->mid_line != stream)
        write_all(sink, "\n", 1);
    write_all(sink, bytes, length);
    sink->mid_line = bytes[length - 1] == '\n' ? nullptr : stream;
}

static void emit_held(struct stream *stream)
{
    emit(stream, stream->held, stream->held_length);
    free(stream->held);
    stream->held = nullptr;
    stream->held_length = 0;
}

static void hold(struct stream *stream, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    stream->held = weft_reallocate(stream->held, stream->held_length + length, 1);
    memcpy(stream->held + stream->held_length, bytes, length);
    stream->held_length += length;
    prompt_is_held |= stream->sink->is_terminal;
    if (stream->held_length >= LONGEST_LINE)
        emit_held(stream);
}

static void close_stream(struct stream *stream)
{
    emit_held(stream);
    epoll_ctl(readable, EPOLL_CTL_DEL, stream->descriptor, nullptr);
    close(stream->descriptor);
    stream->descriptor = -1;
}

/* Returns whether there may be more to read at once. */
static bool carry(struct stream *stream)
{
    static char chunk[CHUNK];
    ssize_t length = read(stream->descriptor, chunk, sizeof chunk);
    if (length < 0 && errno == EAGAIN)
        return false;
    /* With nowhere for its output to go, a rank gets SIGPIPE, as it would alone. */
    if (length <= 0 || stream->sink->error) {
        close_stream(stream);
        return false;
    }
    const char *last_newline = memrchr(chunk, '\n', (size_t)length);
    size_t whole = last_newline ? (size_t)(last_newline + 1 - chunk) : 0;
    if (whole > 0)
        emit_held(stream);
    emit(stream, chunk, whole);
    hold(stream, chunk + whole, (size_t)length - whole);
    return true;
}

static void show_prompts(void)
{
    for (size_t i = 0; i < stream_count; i++)
        if (streams[i].sink->is_terminal)
            emit_held(&streams[i]);
    prompt_is_held = false;
}

static void carry_until_stopped(void)
{
    for (;;) {
        struct epoll_event events[64];
        int count = epoll_wait(readable, events, weft_length_of(events),
                               prompt_is_held ? PROMPT_DELAY_MS : -1);
        if (count == 0)
            show_prompts();
        for (int i = 0; i < count; i++) {
            if (!events[i].data.ptr)
                return;
            carry(events[i].data.ptr);
        }
    }
}

static void *run_carrier(void *unused)
{
    carry_until_stopped();
    /* Without waiting for the ends of the streams, which a process outside the job may hold. */
    for (struct stream *stream = streams; stream < streams + stream_count; stream++) {
        while (stream->descriptor >= 0 && carry(stream)) {
        }
        emit_held(stream);
    }
    return unused;
}

static void watch(int descriptor, struct stream *stream)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = stream};
    must(epoll_ctl(readable, EPOLL_CTL_ADD, descriptor, &event), "watch for output");
}

static bool is_same_file(int first, int second)
{
    struct stat a, b;
    return fstat(first, &a) == 0 && fstat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

void output_prepare(int size)
{
    enum { DESCRIPTORS_PER_RANK = 3, OTHER_DESCRIPTORS = 64 }; /* the keeper may use the third */
    if (size == 1)
        return;
    long limit = sysconf(_SC_OPEN_MAX);
    if ((long)size * DESCRIPTORS_PER_RANK + OTHER_DESCRIPTORS > limit) {
        warnx("lines from different ranks may mix: %ld open files are too few for %d ranks", limit,
              size);
        return;
    }
    streams = weft_allocate_zeroed((size_t)size, 2 * sizeof *streams);
    sinks[0] = (struct sink){.descriptor = STDOUT_FILENO, .is_terminal = isatty(STDOUT_FILENO)};
    sinks[1] = (struct sink){.descriptor = STDERR_FILENO, .is_terminal = isatty(STDERR_FILENO)};
    error_sink = &sinks[is_same_file(STDOUT_FILENO, STDERR_FILENO) ? 0 : 1];
    readable = must(epoll_create1(EPOLL_CLOEXEC), "watch for output");
    stop = must(eventfd(0, EFD_CLOEXEC), "watch for output");
    watch(stop, nullptr);
}

/* A rank that sees a terminal writes each line at once, where it would fill a buffer for a pipe. */
static bool open_terminal(int ends[2])
{
    struct termios raw = {};
    cfmakeraw(&raw);
    if (openpty(&ends[0], &ends[1], nullptr, &raw, nullptr) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

int output_open(int standard)
{
    if (!streams)
        return standard;
    int ends[2];
    bool wants_terminal = standard == STDOUT_FILENO && sinks[0].is_terminal;
    if (!(wants_terminal && open_terminal(ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct stream *stream = &streams[stream_count++];
    stream->descriptor = ends[0];
    stream->sink = standard == STDOUT_FILENO ? &sinks[0] : error_sink;
    watch(ends[0], stream);
    return ends[1];
}

void output_start(void)
{
    if (streams && (errno = pthread_create(&carrier, nullptr, run_carrier, nullptr)) != 0)
        err(EXIT_FAILURE, "cannot start a thread");
}

bool output_finish(void)
{
    if (!streams)
        return true;
    eventfd_write(stop, 1);
    pthread_join(carrier, nullptr);
    int error = sinks[0].error ? sinks[0].error : sinks[1].error;
    if (error == 0 || error == EPIPE)
        return true;
    warnx("cannot write the job's output: %s", strerror(error));
    return false;
}
