/* ranks: 1 2 3 4 5 7 8 23 */
/* also with: TEST_STORED=1 */
/* Broadcast from every root, on both sides of the pipeline's threshold, with differing types. */
#include "forms.h"
#include "model.h"

static void check_bcast(int length, int root, int form)
{
    struct array array = array_create(length, form);
    if (rank == root)
        fill(&array, 0, length, root, 0);
    MPI_Bcast(array.base, items(&array, length), array.type, root, WORLD);
    expect(&array, 0, length, root, 0);
    array_destroy(&array);
}

static void check_bottom(void)
{
    int number = rank == 0 ? 42 : 0, one = 1;
    MPI_Aint address;
    MPI_Datatype absolute;
    MPI_Get_address(&number, &address);
    MPI_Type_create_hindexed(1, &one, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, WORLD);
    CHECK(number == 42);
    MPI_Type_free(&absolute);
}

int main(void)
{
    start(ANY_SIZE);
    const int shorter[] = {0, 2, 1000, 10000}, longer[] = {131072, 131074, 262144};
    for (int i = 0; i < LENGTH(shorter); i++)
        for (int root = 0; root < size; root++)
            check_bcast(shorter[i], root, rank + i);
    for (int i = 0; i < LENGTH(longer); i++) {
        check_bcast(longer[i], i % size, DENSE);
        check_bcast(longer[i], size - 1, rank + i);
    }
    check_bottom();
    return finish();
}
