/* ranks: 1 3 4 */
/* also with: TEST_STORED=1 */
/* Reductions on structures with padding, whose scratch copies must be laid out as the program's. */
#include "forms.h"
#include "model.h"

#include <stddef.h>

enum { LONGEST = 20000 };

struct located {
    double value;
    int rank;
};

/* The datatype leaves out the first member, so its data starts above its base. */
struct record {
    char unsent;
    short count;
    double total;
    char last;
};

static void check_maxloc(int length)
{
    static struct located in[LONGEST], out[LONGEST];
    for (int i = 0; i < length; i++)
        in[i] = (struct located){rank >= i % size ? i : -1, rank};
    MPI_Allreduce(in, out, length, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    for (int i = 0; i < length; i++)
        CHECK(out[i].value == i && out[i].rank == i % size);
}

static void add_records(void *in, void *inout, int *count, MPI_Datatype *)
{
    const struct record *left = in;
    struct record *right = inout;
    CHECK((uintptr_t)in % alignof(struct record) == 0);
    CHECK((uintptr_t)inout % alignof(struct record) == 0);
    for (int i = 0; i < *count; i++) {
        right[i].count = (short)(left[i].count + right[i].count);
        right[i].total += left[i].total;
    }
}

static void check_records(int length)
{
    static struct record records[LONGEST];
    MPI_Datatype members, type;
    MPI_Op op;
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){offsetof(struct record, count),
                                        offsetof(struct record, total),
                                        offsetof(struct record, last)},
                           (MPI_Datatype[]){MPI_SHORT, MPI_DOUBLE, MPI_CHAR}, &members);
    MPI_Type_create_resized(members, 0, sizeof(struct record), &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add_records, 1, &op);

    for (int i = 0; i < length; i++)
        records[i] = (struct record){'u', 1, i, (char)rank};
    MPI_Allreduce(MPI_IN_PLACE, records, length, type, op, WORLD);
    for (int i = 0; i < length; i++) {
        CHECK(records[i].unsent == 'u' && records[i].count == size);
        CHECK(records[i].total == i * size && records[i].last == size - 1);
    }
    MPI_Op_free(&op);
    MPI_Type_free(&members);
    MPI_Type_free(&type);
}

int main(void)
{
    start(ANY_SIZE);
    const int lengths[] = {1, 1001, LONGEST};
    for (int i = 0; i < LENGTH(lengths); i++) {
        check_maxloc(lengths[i]);
        check_records(lengths[i]);
    }
    return finish();
}
