#include "util/copier.h"

#include "util/compiler.h"
#include "util/futex.h"
#include "util/sanitizer.h"

#include <string.h>

#if defined(__x86_64__) && !defined(WEFT_INSTRUMENTED)

#include <immintrin.h>

enum way { STRING, VECTOR, STREAMING };

enum { SMALLEST_TRIED = 4 << 10, SHORTEST_INTERVAL = 1 << 20, MOST_DOUBLINGS = 6 };

/* Streaming stores leave the reader to fetch from memory, which the writer's clock does not show.
 */
constexpr float STREAMING_HANDICAP = 1.5F;

/* Some processors then take whole lines from another cache without fetching them. */
static void copy_string(void *to, const void *from, size_t bytes)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

[[gnu::target("avx2")]] WEFT_INLINE void copy_lines(enum way way, char *to, const char *from,
                                                    size_t bytes)
{
    size_t done = -(uintptr_t)to % WEFT_CACHE_LINE;
    memcpy(to, from, done);
    for (; bytes - done >= WEFT_CACHE_LINE; done += WEFT_CACHE_LINE) {
        const __m256i_u *source = (const __m256i_u *)(from + done);
        __m256i *line = (__m256i *)(to + done);
        __m256i low = _mm256_loadu_si256(source), high = _mm256_loadu_si256(source + 1);
        if (way == STREAMING) {
            _mm256_stream_si256(line, low);
            _mm256_stream_si256(line + 1, high);
        } else {
            _mm256_store_si256(line, low);
            _mm256_store_si256(line + 1, high);
        }
    }
    memcpy(to + done, from + done, bytes - done);
}

[[gnu::target("avx2")]] static void copy_vectors(void *to, const void *from, size_t bytes)
{
    copy_lines(VECTOR, to, from, bytes);
}

[[gnu::target("avx2")]] static void copy_streaming(void *to, const void *from, size_t bytes)
{
    copy_lines(STREAMING, to, from, bytes);
    _mm_sfence(); /* a release store does not order these */
}

static void (*const ways[WEFT_COPY_WAYS])(void *, const void *, size_t) = {
    [STRING] = copy_string, [VECTOR] = copy_vectors, [STREAMING] = copy_streaming};

static float median(const float costs[static WEFT_COPY_TRIAL_ROUNDS])
{
    static_assert(WEFT_COPY_TRIAL_ROUNDS == 3);
    if ((costs[0] < costs[1]) != (costs[0] < costs[2]))
        return costs[0];
    return (costs[1] < costs[0]) != (costs[1] < costs[2]) ? costs[1] : costs[2];
}

/* Trials grow rarer while they agree. */
static void end_trial(struct weft_copier *copier, unsigned way_count)
{
    unsigned best = STRING;
    for (unsigned way = STRING + 1; way < way_count; way++)
        if (median(copier->costs[way]) < median(copier->costs[best]))
            best = way;
    copier->wins = best == copier->way ? (uint8_t)weft_min(copier->wins + 1U, MOST_DOUBLINGS) : 0;
    copier->way = (uint8_t)best;
    copier->tries = 0;
    copier->bytes_to_trial = (int64_t)SHORTEST_INTERVAL << copier->wins;
}

static void copy(struct weft_copier *copier, unsigned way_count, void *to, const void *from,
                 size_t bytes)
{
    if (copier->bytes_to_trial > 0 || !__builtin_cpu_supports("avx2")) {
        copier->bytes_to_trial -= (int64_t)bytes;
        ways[copier->way](to, from, bytes);
        return;
    }
    unsigned way = copier->tries % way_count, round = copier->tries / way_count;
    int64_t began = weft_nanoseconds();
    ways[way](to, from, bytes);
    float cost = (float)(weft_nanoseconds() - began) / (float)bytes;
    copier->costs[way][round] = way == STREAMING ? STREAMING_HANDICAP * cost : cost;
    if (++copier->tries == way_count * WEFT_COPY_TRIAL_ROUNDS)
        end_trial(copier, way_count);
}

void weft_copy_out(struct weft_copier *copier, void *to, const void *from, size_t bytes)
{
    if (bytes < SMALLEST_TRIED)
        copy_string(to, from, bytes);
    else
        copy(copier, STREAMING + 1, to, from, bytes);
}

void weft_copy_in(struct weft_copier *copier, void *to, const void *from, size_t bytes)
{
    if (bytes < SMALLEST_TRIED)
        memcpy(to, from, bytes);
    else
        copy(copier, VECTOR + 1, to, from, bytes);
}

#else

void weft_copy_out(struct weft_copier *, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

void weft_copy_in(struct weft_copier *, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

#endif
