/* ranks: 1 */
/* guest: no */
/* CRC32C against published values, and against its definition at every length and alignment. */
#include "../support/check.h"

#include "util/crc32c.h"

#include <string.h>

enum { LONGEST = 5000 };

typedef uint32_t method(uint32_t crc, const void *data, size_t bytes);

/* The check value of CRC-32/ISCSI, and the examples of RFC 3720, B.4. */
static void check_published(method *crc)
{
    unsigned char bytes[32] = {};
    CHECK(crc(0, "123456789", 9) == 0xe3069283);
    CHECK(crc(0, bytes, sizeof bytes) == 0x8a9136aa);
    CHECK(crc(0, memset(bytes, 0xff, sizeof bytes), sizeof bytes) == 0x62a8ab43);
    for (size_t index = 0; index < sizeof bytes; index++)
        bytes[index] = (unsigned char)index;
    CHECK(crc(0, bytes, sizeof bytes) == 0x46dd794e);
    CHECK(crc(0, nullptr, 0) == 0);
}

static uint32_t extend_bitwise(uint32_t crc, unsigned char byte)
{
    uint32_t state = ~crc ^ byte;
    for (int bit = 0; bit < 8; bit++)
        state = state & 1 ? state >> 1 ^ 0x82f63b78 : state >> 1;
    return ~state;
}

static void check_prefixes(method *crc, const unsigned char *data)
{
    uint32_t expected = 0;
    for (size_t bytes = 1; bytes <= LONGEST; bytes++) {
        size_t cut = bytes / 3;
        expected = extend_bitwise(expected, data[bytes - 1]);
        CHECK(crc(0, data, bytes) == expected);
        CHECK(crc(crc(0, data, cut), data + cut, bytes - cut) == expected);
    }
}

int main(void)
{
    static unsigned char data[LONGEST + sizeof(uint64_t)];
    unsigned seed = 1;
    for (size_t index = 0; index < sizeof data; index++)
        data[index] = (unsigned char)rand_r(&seed);
    check_published(weft_crc32c);
    check_published(weft_crc32c_by_table);
    for (size_t start = 0; start < (size_t)scaled(sizeof(uint64_t)); start++)
        check_prefixes(weft_crc32c, data + start);
    check_prefixes(weft_crc32c_by_table, data);
    return 0;
}
