/* stream WINDOWS DEPTH: rank 0 sends DEPTH messages of 8 bytes, and rank 1 answers with an empty
 * one, WINDOWS times. */
#include "../check.h"

int main(int argc, char **argv)
{
    start(2);
    CHECK(argc == 3);
    long windows = strtol(argv[1], nullptr, 10), depth = strtol(argv[2], nullptr, 10);
    for (int64_t number = 0, got; number < windows * depth; number++) {
        bool ends_window = (number + 1) % depth == 0;
        if (rank == 0) {
            MPI_Send(&number, 1, MPI_INT64_T, 1, 0, WORLD);
            if (ends_window)
                MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(&got, 1, MPI_INT64_T, 0, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(got == number);
            if (ends_window)
                MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, WORLD);
        }
    }
    return finish();
}
