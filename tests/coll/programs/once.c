/* once NAME: one collective of that name, on 1 MiB. */
#include "support/check.h"

#include <string.h>

enum { BYTES = 1 << 20 };

int main(int argc, char **argv)
{
    static unsigned char data[BYTES];
    start(ANY_SIZE);
    CHECK(argc == 2);
    memset(data, rank + 1, BYTES);
    if (strcmp(argv[1], "bcast") == 0) {
        MPI_Bcast(data, BYTES, MPI_BYTE, size - 1, WORLD);
    } else if (strcmp(argv[1], "allgather") == 0) {
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, BYTES / size, MPI_BYTE, WORLD);
    } else {
        MPI_Allreduce(MPI_IN_PLACE, data, BYTES, MPI_UNSIGNED_CHAR, MPI_MAX, WORLD);
    }
    CHECK(data[BYTES - 1] == size);
    return finish();
}
