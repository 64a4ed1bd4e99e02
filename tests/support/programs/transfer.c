/* transfer BLOCKS BLOCK_INTS SEND_GAP RECEIVE_GAP: one message from rank 0 to rank 1, between
 * pointers into the middle of larger arrays. A gap is the ints between two blocks. */
#include "../check.h"

#include <string.h>

enum { MARGIN = 1001 };

int main(int argc, char **argv)
{
    start(2);
    CHECK(argc == 5);
    int blocks = (int)strtol(argv[1], nullptr, 10), block = (int)strtol(argv[2], nullptr, 10);
    size_t stride = (size_t)block + strtoul(argv[3 + rank], nullptr, 10);
    size_t total = blocks * stride + 2 * (size_t)MARGIN;
    int *array = ints(total), *first = array + MARGIN;
    MPI_Datatype type;
    MPI_Type_vector(blocks, block, (int)stride, MPI_INT, &type);
    MPI_Type_commit(&type);

    if (rank == 0) {
        for (int index = 0; index < blocks; index++)
            ramp(first + index * stride, block, 1 + index * block);
        MPI_Send(first, 1, type, 1, 0, WORLD);
    } else {
        MPI_Recv(first, 1, type, 0, 0, WORLD, MPI_STATUS_IGNORE);
        for (int index = 0; index < blocks; index++) {
            CHECK(is_ramp(first + index * stride, block, 1 + index * block));
            memset(first + index * stride, 0, block * sizeof *first);
        }
        for (size_t index = 0; index < total; index++)
            CHECK(array[index] == 0);
    }
    MPI_Type_free(&type);
    free(array);
    return finish();
}
