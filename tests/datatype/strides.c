/* ranks: 1 */
/* Every tuned copy loop, with the data against inaccessible pages. The gaps belong to the program,
 * so they are not even written with the values that they hold. */
#include "model.h"

#include <sys/mman.h>
#include <unistd.h>

enum { ROOM = 1 << 20 };

static unsigned char *memory_end, *packed_end;

static unsigned char *map_before_guard(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *start =
        mmap(nullptr, ROOM + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED && mprotect(start + ROOM, page, PROT_NONE) == 0);
    return start + ROOM;
}

/* Consumes the model. */
static void check_copies(struct model model, int count)
{
    MPI_Type_commit(&model.type);
    struct items items = items_create(&model, count), guarded = items;
    int bytes = (int)items.bytes, position = 0;
    CHECK(items.span <= ROOM);
    guarded.memory = memcpy(memory_end - items.span, items.memory, items.span);
    unsigned char *packed = packed_end - bytes, *expected = noise((size_t)bytes);
    transfer(&items, expected, bytes, FROM_ITEMS);
    MPI_Pack(base_of(&guarded), count, model.type, packed, bytes, &position, WORLD);
    CHECK(memcmp(packed, expected, (size_t)bytes) == 0);
    free(expected);

    for (int i = 0; i < bytes; i++)
        packed[i] ^= 0xff;
    expected = after_unpacking(&items, packed, bytes);
    position = 0;
    MPI_Unpack(packed, bytes, &position, base_of(&guarded), count, model.type, WORLD);
    CHECK(memcmp(guarded.memory, expected, items.span) == 0);
    free(expected);
    free(items.memory);
    model_free(&model);
}

static struct model strided(int count, int length, int stride)
{
    struct model model = {.derived = true};
    MPI_Type_vector(count, length, stride, MPI_BYTE, &model.type);
    for (int i = 0; i < count; i++)
        add_entry(&model, (MPI_Aint)i * stride, length);
    return model;
}

static struct model listed(int count, int length, bool uneven)
{
    struct model model = {.derived = true};
    int lengths[MOST_BLOCKS], places[MOST_BLOCKS];
    for (int i = 0; i < count; i++) {
        lengths[i] = uneven ? 1 + draw(length) : length;
        places[i] = (int)model.data.high + 1 + draw(5);
        add_entry(&model, places[i], lengths[i]);
    }
    MPI_Type_indexed(count, lengths, places, MPI_BYTE, &model.type);
    return model;
}

/* A column, resized so that the next item is the next column. */
static struct model column(int rows, int columns, int element)
{
    struct model model = strided(rows, element, columns * element);
    MPI_Datatype unsized = model.type;
    MPI_Type_create_resized(unsized, 0, element, &model.type);
    MPI_Type_free(&unsized);
    model.markers = (struct bounds){true, 0, element};
    return model;
}

enum { SHARERS = 2, OWN_BYTES = 500 };

static unsigned char interleaved[SHARERS * OWN_BYTES];

static void unpack_own_bytes(int thread)
{
    struct model model = strided(OWN_BYTES, 1, SHARERS);
    MPI_Type_commit(&model.type);
    for (int round = 0; round < (native ? 20000 : 500); round++) {
        unsigned char packed[OWN_BYTES];
        int position = 0;
        memset(packed, round, sizeof packed);
        MPI_Unpack(packed, OWN_BYTES, &position, interleaved + thread, 1, model.type, WORLD);
        for (int i = 0; i < OWN_BYTES; i++)
            CHECK(interleaved[i * SHARERS + thread] == packed[i]);
    }
    model_free(&model);
}

int main(void)
{
    start(1);
    memory_end = map_before_guard();
    packed_end = map_before_guard();
    const int gaps[] = {1, 2, 3, 4, 8, 16, 61}, counts[] = {2, 3, 4, 5, 9, 32, 33, 67};
    for (int length = 1; length <= 140; length++) {
        for (int c = 0; c < LENGTH(counts); c++) {
            for (int g = 0; g < LENGTH(gaps); g++)
                check_copies(strided(counts[c], length, length + gaps[g]), 1 + g % 2);
            check_copies(strided(counts[c], length, -length - c), 1);
            check_copies(listed(2 + 3 * c, length, false), counts[draw(LENGTH(counts))]);
            check_copies(listed(2 + c, length, true), counts[draw(LENGTH(counts))]);
        }
    }
    for (int element = 1; element <= 16; element *= 2) {
        check_copies(column(600, 21, element), 21);
        check_copies(column(20, 4096 / element, element), 37);
    }
    run_threads(SHARERS, unpack_own_bytes);
    return finish();
}
