/* ranks: 3 */
/* Each of the generated checks gives its class, and names the parameter and its value. */
#include "refusal.h"

static int data[3];

static void test_handles(void)
{
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    REFUSED(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM, "comm is MPI_COMM_NULL");
    REFUSED(MPI_Barrier(nullptr), MPI_ERR_COMM, "comm 0 is not a handle");
    REFUSED(MPI_Barrier((MPI_Comm)MPI_INT), MPI_ERR_COMM, "comm 0x209 is not a handle");
    REFUSED(MPI_Barrier((MPI_Comm)group), MPI_ERR_COMM, "is not a handle of that type");
    REFUSED(MPI_Comm_compare(WORLD, MPI_COMM_NULL, data), MPI_ERR_COMM, "comm2 is");
    REFUSED(MPI_Group_size((MPI_Group)WORLD, data), MPI_ERR_GROUP, "group 0x101");
    REFUSED(MPI_Comm_set_info(WORLD, (MPI_Info)group), MPI_ERR_INFO, "not a handle");
    REFUSED(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    REFUSED(MPI_Send(data, 1, (MPI_Datatype)0x2ff, 0, 0, WORLD), MPI_ERR_TYPE, "datatype 0x2ff");
    REFUSED(MPI_Send(data, 1, (MPI_Datatype)group, 0, 0, WORLD), MPI_ERR_TYPE, "not a handle");
    REFUSED(MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP,
            "MPI_OP_NULL");
    MPI_Group_free(&group);

    MPI_Datatype pair, made;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    REFUSED(MPI_Send(data, 1, pair, 0, 0, WORLD), MPI_ERR_TYPE, "is not committed");
    REFUSED(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                                   (MPI_Datatype[]){pair, MPI_DATATYPE_NULL}, &made),
            MPI_ERR_TYPE, "array_of_types[1] is MPI_DATATYPE_NULL");
    MPI_Type_free(&pair);
}

/* This reads freed memory, which a sanitizer would rightly report. */
static void test_freed_handles(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    REFUSED(MPI_Barrier(stale), MPI_ERR_COMM, "or was freed");
}

static void test_numbers(void)
{
    MPI_Request request;
    REFUSED(MPI_Send(data, -4, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "count -4 is negative");
    REFUSED(MPI_Send(data, 1, MPI_INT, 3, 0, WORLD), MPI_ERR_RANK,
            "dest 3 is not a rank in a group of 3");
    REFUSED(MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK, "dest -1");
    REFUSED(MPI_Send(data, 1, MPI_INT, 1, 0, MPI_COMM_SELF), MPI_ERR_RANK, "a group of 1");
    REFUSED(MPI_Isend(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request), MPI_ERR_TAG, "tag -2");
    REFUSED(MPI_Irecv(data, 1, MPI_INT, -2, 0, WORLD, &request), MPI_ERR_RANK, "source -2");
    REFUSED(MPI_Irecv(data, 1, MPI_INT, 0, -1, WORLD, &request), MPI_ERR_TAG, "tag -1");
    REFUSED(MPI_Probe(3, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_RANK, "source 3");
    REFUSED(MPI_Sendrecv(data, 1, MPI_INT, 0, 0, data + 1, 1, MPI_INT, 0, -9, WORLD, nullptr),
            MPI_ERR_TAG, "recvtag -9");
    REFUSED(MPI_Bcast(data, 1, MPI_INT, MPI_PROC_NULL, WORLD), MPI_ERR_ROOT, "root -3");
    REFUSED(MPI_Allgatherv(data, 0, MPI_INT, data, (int[]){0, 0, -6}, data, MPI_INT, WORLD),
            MPI_ERR_COUNT, "recvcounts[2] = -6");
}

static void test_pointers(void)
{
    REFUSED(MPI_Comm_rank(WORLD, nullptr), MPI_ERR_ARG, "rank is NULL");
    REFUSED(MPI_Isend(data, 1, MPI_INT, 0, 0, WORLD, nullptr), MPI_ERR_ARG, "request is NULL");
    REFUSED(MPI_Waitall(2, nullptr, MPI_STATUSES_IGNORE), MPI_ERR_ARG, "array_of_requests is NULL");
    REFUSED(MPI_Send(nullptr, 2, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER,
            "buf is NULL, with a count of 2");
    REFUSED(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK(MPI_Waitall(0, nullptr, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    CHECK(MPI_Send(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD) == MPI_SUCCESS);
}

/* What MPI ignores on a rank is not checked there. No refused call has left a message behind. */
static void test_ignored_parameters(void)
{
    data[0] = 0;
    if (rank == 0) {
        CHECK(MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, data, 1, MPI_INT, 0, WORLD) ==
              MPI_SUCCESS);
        CHECK(is_ramp(data, 3, 0));
    } else {
        CHECK(MPI_Gather(&rank, 1, MPI_INT, nullptr, -1, MPI_DATATYPE_NULL, 0, WORLD) ==
              MPI_SUCCESS);
    }
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
}

int main(void)
{
    start_returning(3);
    test_handles();
    if (native)
        test_freed_handles();
    test_numbers();
    test_pointers();
    test_ignored_parameters();
    return finish();
}
