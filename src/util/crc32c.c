/* A state is a checksum's complement. The instruction takes three cycles, and a core can start one
 * or more in each, so long data goes through it as several streams side by side. A CRC is linear:
 * the state after a strip is the one before, moved over as many zeros, plus the strip's own. */
#include "util/crc32c.h"

#include "util/compiler.h"

#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

constexpr uint32_t POLYNOMIAL = 0x82f63b78; /* lowest power in the highest bit */

enum { STREAMS = 4, STRIP_BYTES = 256, BLOCK_BYTES = STREAMS * STRIP_BYTES };

/* Constant after prepare(). */
static struct {
    bool has_instruction;
    uint32_t over_byte[256];
    uint32_t over_strip[sizeof(uint32_t)][256]; /* for each byte of a state */
} tables;

static pthread_once_t prepared = PTHREAD_ONCE_INIT;

static uint32_t add_byte(uint32_t state, unsigned char byte)
{
    return tables.over_byte[(state ^ byte) & 0xff] ^ state >> 8;
}

static uint32_t add_bytes(uint32_t state, const unsigned char *data, size_t bytes)
{
    for (size_t index = 0; index < bytes; index++)
        state = add_byte(state, data[index]);
    return state;
}

/* In assembly, since gcc and clang differ in how one function may use an extension. */
WEFT_INLINE uint64_t add_word(uint64_t state, const unsigned char *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
#if defined(__x86_64__)
    __asm__("crc32q %1, %0" : "+r"(state) : "r"(word));
#elif defined(__AARCH64EL__)
    __asm__(".arch_extension crc\n\tcrc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
#else
    state = add_bytes((uint32_t)state, data, sizeof word);
#endif
    return state;
}

static bool has_instruction(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("sse4.2");
#elif defined(__AARCH64EL__)
    return getauxval(AT_HWCAP) & HWCAP_CRC32;
#else
    return false;
#endif
}

static void prepare(void)
{
    tables.has_instruction = has_instruction();
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t state = byte;
        for (int bit = 0; bit < 8; bit++)
            state = state >> 1 ^ (state & 1 ? POLYNOMIAL : 0);
        tables.over_byte[byte] = state;
    }
    for (unsigned bit = 0; bit < 32; bit++) {
        uint32_t state = UINT32_C(1) << bit, *table = tables.over_strip[bit / 8];
        for (int zeros = 0; zeros < STRIP_BYTES; zeros++)
            state = add_byte(state, 0);
        for (unsigned lower = 0, own = 1U << bit % 8; lower < own; lower++)
            table[own + lower] = state ^ table[lower];
    }
}

WEFT_INLINE uint32_t move_over_strip(uint32_t state)
{
    return tables.over_strip[0][state & 0xff] ^ tables.over_strip[1][state >> 8 & 0xff] ^
           tables.over_strip[2][state >> 16 & 0xff] ^ tables.over_strip[3][state >> 24];
}

/* Every stream starts from zero, so that none waits for the block before. */
WEFT_INLINE uint32_t add_block(uint32_t state, const unsigned char *data)
{
    uint64_t streams[STREAMS] = {};
    for (size_t offset = 0; offset < STRIP_BYTES; offset += sizeof(uint64_t))
        for (size_t index = 0; index < STREAMS; index++)
            streams[index] = add_word(streams[index], data + index * STRIP_BYTES + offset);
    for (size_t index = 0; index < STREAMS; index++)
        state = move_over_strip(state) ^ (uint32_t)streams[index];
    return state;
}

uint32_t weft_crc32c(uint32_t crc, const void *data, size_t bytes)
{
    pthread_once(&prepared, prepare);
    const unsigned char *next = data;
    uint32_t state = ~crc;
    if (weft_likely(tables.has_instruction)) {
        for (; bytes >= BLOCK_BYTES; next += BLOCK_BYTES, bytes -= BLOCK_BYTES)
            state = add_block(state, next);
        for (; bytes >= sizeof(uint64_t); next += sizeof(uint64_t), bytes -= sizeof(uint64_t))
            state = (uint32_t)add_word(state, next);
    }
    return ~add_bytes(state, next, bytes);
}

uint32_t weft_crc32c_by_table(uint32_t crc, const void *data, size_t bytes)
{
    pthread_once(&prepared, prepare);
    return ~add_bytes(~crc, data, bytes);
}
