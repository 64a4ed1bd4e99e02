/* ranks: 1 */
/* guest: no */
/* Every way of copying moves exactly its bytes, at any length and alignment. */
#include "../support/check.h"

#include "util/copier.h"

#include <string.h>

enum { LINE = 64, LONGEST = 9000, UNTOUCHED = 0xee };

typedef void method(struct weft_copier *copier, void *to, const void *from, size_t bytes);

/* A new copier starts with a trial of each way, and then uses the winner. */
static void check_through_a_trial(method *copy, size_t to_offset, size_t from_offset, size_t bytes)
{
    alignas(LINE) static unsigned char from[LONGEST + LINE], to[LONGEST + 3 * LINE];
    struct weft_copier copier = {};
    for (size_t index = 0; index < sizeof from; index++)
        from[index] = (unsigned char)(index % 233);
    for (int round = 0; round <= WEFT_COPY_WAYS * WEFT_COPY_TRIAL_ROUNDS; round++) {
        unsigned char *start = to + LINE + to_offset;
        memset(to, UNTOUCHED, sizeof to);
        copy(&copier, start, from + from_offset, bytes);
        CHECK(memcmp(start, from + from_offset, bytes) == 0);
        for (size_t index = 0; index < LINE; index++)
            CHECK((start - LINE)[index] == UNTOUCHED && start[bytes + index] == UNTOUCHED);
    }
}

int main(void)
{
    const size_t lengths[] = {0, 1, 512, 4095, 4096, 4097, 4096 + 63, 8192, LONGEST};
    for (size_t length = 0; length < sizeof lengths / sizeof *lengths; length++) {
        for (size_t offset = 0; offset < LINE; offset++) {
            check_through_a_trial(weft_copy_out, offset, offset * 5 % LINE, lengths[length]);
            check_through_a_trial(weft_copy_in, offset, offset * 5 % LINE, lengths[length]);
        }
    }
    return 0;
}
