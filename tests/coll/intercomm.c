/* ranks: 2 3 7 40 */
/* also with: TEST_STORED=1 */
/* Intercommunicators between groups of unlike sizes: messages, every collective, and new ones. */
#include "forms.h"
#include "model.h"

/* Every third rank is on side 0, in falling order. */
static int side, local_rank, local_size, remote_size;
static MPI_Comm local, inter;

static int world_rank_of(int of_side, int member)
{
    for (int other = size; other-- > 0;)
        if ((other % 3 != 0) == of_side && member-- == 0)
            return other;
    return -1;
}

static int remote(int member)
{
    return world_rank_of(!side, member);
}

static int sum_of_remote_ranks(void)
{
    int sum = 0;
    for (int i = 0; i < remote_size; i++)
        sum += remote(i);
    return sum;
}

static void check_messages(MPI_Comm comm)
{
    MPI_Request requests[MOST_RANKS];
    MPI_Status status;
    for (int i = 0; i < remote_size; i++)
        MPI_Isend(&rank, 1, MPI_INT, i, 5, comm, &requests[i]);
    for (int i = 0, sender; i < remote_size; i++) {
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 5, comm, &status);
        CHECK(sender == remote(status.MPI_SOURCE));
    }
    MPI_Waitall(remote_size, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(comm);
}

static bool is_sum(const int *sums, int length, int first)
{
    for (int i = 0; i < length; i++)
        if (sums[i] != (first + i) * remote_size + sum_of_remote_ranks())
            return false;
    return true;
}

/* The root is the last rank of its side. What a rank does not use is null. */
static void check_rooted(int root_side, int length)
{
    bool is_root = side == root_side && local_rank == local_size - 1, is_leaf = side != root_side;
    int root = is_root ? MPI_ROOT : is_leaf ? remote_size - 1 : MPI_PROC_NULL;
    int *own = is_leaf ? ints(length) : nullptr,
        *all = is_root ? ints((size_t)length * remote_size) : nullptr;
    int counts[MOST_RANKS], places[MOST_RANKS];
    for (int i = 0; i < remote_size; i++) {
        counts[i] = length;
        places[i] = (remote_size - 1 - i) * length;
    }
    if (is_root)
        ramp(all, (size_t)length * remote_size, 9);
    MPI_Bcast(is_root ? all : own, length, MPI_INT, root, inter);
    CHECK(!is_leaf || is_ramp(own, length, 9));
    MPI_Scatter(all, length, MPI_INT, own, length, MPI_INT, root, inter);
    CHECK(!is_leaf || is_ramp(own, length, 9 + local_rank * length));
    MPI_Scatterv(all, counts, places, MPI_INT, own, length, MPI_INT, root, inter);
    CHECK(!is_leaf || is_ramp(own, length, 9 + (local_size - 1 - local_rank) * length));

    if (is_leaf)
        ramp(own, length, rank);
    MPI_Gather(own, length, MPI_INT, all, length, MPI_INT, root, inter);
    for (int i = 0; is_root && i < remote_size; i++)
        CHECK(is_ramp(all + (size_t)i * length, length, remote(i)));
    MPI_Gatherv(own, length, MPI_INT, all, counts, places, MPI_INT, root, inter);
    for (int i = 0; is_root && i < remote_size; i++)
        CHECK(is_ramp(all + places[i], length, remote(i)));
    MPI_Reduce(own, all, length, MPI_INT, MPI_SUM, root, inter);
    CHECK(!is_root || is_sum(all, length, 0));
    free(own);
    free(all);
}

static void check_exchanges(int length)
{
    size_t total = (size_t)length * remote_size;
    int *out = ramp(ints(total), total, rank), *in = ints(total);
    int counts[MOST_RANKS], places[MOST_RANKS] = {}, offsets[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    for (int i = 0; i < remote_size; i++) {
        counts[i] = length;
        places[i] = i * length;
        offsets[i] = places[i] * (int)sizeof(int);
        types[i] = MPI_INT;
    }
    for (int call = 0; call < 5; call++) {
        memset(in, 0xff, total * sizeof *in);
        if (call == 0)
            MPI_Allgather(out, length, MPI_INT, in, length, MPI_INT, inter);
        else if (call == 1)
            MPI_Allgatherv(out, length, MPI_INT, in, counts, places, MPI_INT, inter);
        else if (call == 2)
            MPI_Alltoall(out, length, MPI_INT, in, length, MPI_INT, inter);
        else if (call == 3)
            MPI_Alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, inter);
        else
            MPI_Alltoallw(out, counts, offsets, types, in, counts, offsets, types, inter);
        for (int i = 0; i < remote_size; i++)
            CHECK(
                is_ramp(in + places[i], length, remote(i) + (call < 2 ? 0 : local_rank * length)));
    }
    MPI_Allreduce(out, in, length, MPI_INT, MPI_SUM, inter);
    CHECK(is_sum(in, length, 0));
    free(out);
    free(in);
}

static void check_reduce_scatter(int length)
{
    int share = length * remote_size, counts[MOST_RANKS] = {};
    size_t total = (size_t)share * local_size;
    int *out = ramp(ints(total), total, rank), *in = ints(total);
    MPI_Reduce_scatter_block(out, in, share, MPI_INT, MPI_SUM, inter);
    CHECK(is_sum(in, share, local_rank * share));
    counts[local_size - 1] = (int)total;
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, inter);
    CHECK(is_sum(in, counts[local_rank], 0));
    free(out);
    free(in);
}

static void check_merge(int high_side)
{
    MPI_Comm merged;
    int merged_rank, all[MOST_RANKS];
    MPI_Intercomm_merge(inter, side == high_side, &merged);
    MPI_Comm_rank(merged, &merged_rank);
    CHECK(merged_rank == local_rank + (side == high_side ? remote_size : 0));
    MPI_Allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, merged);
    CHECK(all[0] == world_rank_of(!high_side, 0) && all[merged_rank] == rank);
    MPI_Comm_free(&merged);
}

static void check_derived(void)
{
    MPI_Comm copy, part;
    MPI_Request request;
    int result, peers, other;
    MPI_Comm_idup(inter, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_compare(inter, copy, &result);
    CHECK(result == MPI_CONGRUENT);
    MPI_Comm_compare(inter, local, &result);
    CHECK(result == MPI_UNEQUAL);
    check_messages(copy);
    MPI_Comm_free(&copy);

    MPI_Comm_split(inter, local_rank, 0, &part);
    CHECK((part != MPI_COMM_NULL) == (local_rank < remote_size));
    if (part != MPI_COMM_NULL) {
        MPI_Comm_remote_size(part, &peers);
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &other, 1, MPI_INT, 0, 0, part, MPI_STATUS_IGNORE);
        CHECK(peers == 1 && other == remote(local_rank));
        MPI_Comm_free(&part);
    }

    MPI_Group group, last;
    MPI_Comm_group(inter, &group);
    MPI_Group_incl(group, 1, (int[]){local_size - 1}, &last);
    MPI_Comm_create(inter, last, &part);
    CHECK((part != MPI_COMM_NULL) == (local_rank == local_size - 1));
    if (part != MPI_COMM_NULL) {
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &other, 1, MPI_INT, 0, 0, part, MPI_STATUS_IGNORE);
        CHECK(other == remote(remote_size - 1));
        MPI_Comm_free(&part);
    }
    MPI_Group_free(&last);
    MPI_Group_free(&group);
}

static void check_from_groups(void)
{
    MPI_Group groups[2];
    MPI_Comm made;
    int result;
    MPI_Comm_group(inter, &groups[0]);
    MPI_Comm_remote_group(inter, &groups[1]);
    MPI_Comm_create_from_group(groups[0], "one side", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
    MPI_Comm_compare(made, local, &result);
    CHECK(result == MPI_CONGRUENT && MPI_Barrier(made) == MPI_SUCCESS);
    EXPECT_ERROR(MPI_Comm_remote_size(made, &result), MPI_ERR_COMM, "is not an inter");
    MPI_Comm_free(&made);
    MPI_Intercomm_create_from_groups(groups[0], local_size - 1, groups[1], remote_size - 1, "both",
                                     MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
    check_messages(made);
    MPI_Comm_free(&made);
    MPI_Group_free(&groups[0]);
    MPI_Group_free(&groups[1]);
}

static void check_refusals(void)
{
    MPI_Comm made;
    int number = 0, result;
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(local, MPI_ERRORS_RETURN);
    EXPECT_ERROR(MPI_Scan(&number, &result, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM,
                 "is an inter");
    EXPECT_ERROR(MPI_Comm_remote_size(local, &result), MPI_ERR_COMM, "is not an inter");
    EXPECT_ERROR(MPI_Send(&number, 1, MPI_INT, remote_size, 0, inter), MPI_ERR_RANK, "dest");
    EXPECT_ERROR(MPI_Allreduce(MPI_IN_PLACE, &result, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER,
                 "MPI_IN_PLACE");
    EXPECT_ERROR(MPI_Bcast(&number, 1, MPI_INT, MPI_ROOT, local), MPI_ERR_ROOT, "root");
    int code = MPI_Intercomm_create(local, 0, WORLD, size, 0, &made);
    CHECK(local_rank == 0 ? is_error(code, MPI_ERR_RANK, "remote_leader")
                          : is_error(code, MPI_ERR_OTHER, "local leader"));
    EXPECT_ERROR(MPI_Intercomm_create(local, 0, local, 0, 0, &made), MPI_ERR_COMM,
                 "in the local one too");
}

int main(void)
{
    start(ANY_SIZE);
    side = rank % 3 != 0;
    MPI_Comm_split(WORLD, side, -rank, &local);
    MPI_Intercomm_create(local, 0, WORLD, remote(0), 3, &inter);
    MPI_Comm_rank(inter, &local_rank);
    MPI_Comm_size(inter, &local_size);
    MPI_Comm_remote_size(inter, &remote_size);
    CHECK(local_size + remote_size == size && world_rank_of(side, local_rank) == rank);

    check_messages(inter);
    const int lengths[] = {0, 1, size > 8 ? 100 : scaled(20000)};
    for (int i = 0; i < LENGTH(lengths); i++) {
        check_rooted(0, lengths[i]);
        check_rooted(1, lengths[i]);
        check_exchanges(lengths[i]);
        check_reduce_scatter(lengths[i]);
    }
    check_merge(0);
    check_merge(1);
    check_derived();
    check_from_groups();
    check_refusals();
    MPI_Comm_free(&inter);
    MPI_Comm_free(&local);
    return finish();
}
