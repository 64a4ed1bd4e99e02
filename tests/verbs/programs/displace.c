/* Rank 0 sends to rank 1 on two communicators in turn, so that their links move to ports of their
 * own. Between spells of that it keeps all other ranks busy, whose connections need the room. */
#include "../../support/check.h"

enum { SPELLS = 3, MESSAGES = 800, BURST = 10, VISITS = 10 };

static void spell(const MPI_Comm comms[2], int first)
{
    for (int number = first, got; number < first + MESSAGES; number++) {
        if (rank == 0) {
            (number % BURST ? MPI_Send : MPI_Ssend)(&number, 1, MPI_INT, 1, 0, comms[number % 2]);
        } else {
            MPI_Recv(&got, 1, MPI_INT, 0, 0, comms[number % 2], MPI_STATUS_IGNORE);
            CHECK(got == number);
        }
    }
}

static void visit_others(void)
{
    for (int visit = 0; visit < VISITS; visit++) {
        for (int peer = 2; rank == 0 && peer < size; peer++)
            MPI_Ssend(nullptr, 0, MPI_INT, peer, 0, WORLD);
        if (rank >= 2)
            MPI_Recv(nullptr, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

int main(void)
{
    start(ANY_SIZE);
    MPI_Comm comms[2] = {MPI_COMM_NULL, MPI_COMM_NULL};
    MPI_Group world, pair;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){0, 1}, &pair);
    for (int index = 0; rank < 2 && index < 2; index++)
        MPI_Comm_create_group(WORLD, pair, 0, &comms[index]);
    for (int index = 0; index < SPELLS; index++) {
        if (rank < 2)
            spell(comms, index * MESSAGES);
        visit_others();
    }
    for (int index = 0; rank < 2 && index < 2; index++)
        MPI_Comm_free(&comms[index]);
    MPI_Group_free(&pair);
    MPI_Group_free(&world);
    return finish();
}
