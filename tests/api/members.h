/* A check that a communicator joins the processes that it should. */
#pragma once

#include "refusal.h"

/* Its ranks are these `count` world ranks, by its group, a collective and a ring of messages. */
static inline void check_members(MPI_Comm comm, int count, const int *expected)
{
    CHECK(count > 0);
    int own, members, previous, gathered[count];
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &members);
    CHECK(members == count && expected[own] == rank);

    MPI_Group group, world;
    MPI_Comm_group(comm, &group);
    MPI_Comm_group(WORLD, &world);
    for (int i = 0; i < count; i++)
        MPI_Group_translate_ranks(group, 1, &i, world, &gathered[i]);
    CHECK(memcmp(gathered, expected, sizeof gathered) == 0);
    MPI_Group_free(&group);
    MPI_Group_free(&world);

    memset(gathered, -1, sizeof gathered);
    MPI_Allgather(&rank, 1, MPI_INT, gathered, 1, MPI_INT, comm);
    CHECK(memcmp(gathered, expected, sizeof gathered) == 0);

    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, (own + 1) % count, 0, &previous, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 comm, &status);
    CHECK(status.MPI_SOURCE == (own + count - 1) % count);
    CHECK(previous == expected[status.MPI_SOURCE]);
}

/* The world ranks first, first + step, ... */
static inline int list_progression(int first, int step, int ranks[])
{
    int count = 0;
    for (int member = first; member >= 0 && member < size; member += step)
        ranks[count++] = member;
    return count;
}

static inline MPI_Group group_of_progression(int first, int step)
{
    int ranks[size];
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, list_progression(first, step, ranks), ranks, &group);
    MPI_Group_free(&world);
    return group;
}

/* Also frees the communicator, which must be MPI_COMM_NULL on the other ranks. */
static inline void check_progression(MPI_Comm comm, int first, int step)
{
    int ranks[size];
    int count = list_progression(first, step, ranks);
    bool is_member = (rank - first) % step == 0 && (rank - first) / step >= 0;
    CHECK(is_member == (comm != MPI_COMM_NULL));
    if (!is_member)
        return;
    check_members(comm, count, ranks);
    CHECK(MPI_Comm_free(&comm) == MPI_SUCCESS && comm == MPI_COMM_NULL);
}
