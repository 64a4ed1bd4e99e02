/* ranks: 1 2 5 8 */
/* also with: WEFT_SPREAD=always */
/* Each way to make a communicator, and what one holds. */
#include "members.h"

#include <limits.h>

static int compare(MPI_Comm first, MPI_Comm second)
{
    int result;
    MPI_Comm_compare(first, second, &result);
    return result;
}

/* A message that is sent first on one communicator does not match a receive on its copy. */
static void test_dup(void)
{
    MPI_Comm comms[3] = {WORLD};
    MPI_Comm_dup(WORLD, &comms[1]);
    MPI_Comm_dup(comms[1], &comms[2]);
    CHECK(compare(WORLD, WORLD) == MPI_IDENT && compare(WORLD, comms[2]) == MPI_CONGRUENT);

    int values[3] = {0, 1, 2}, received, is_inter, topology;
    MPI_Request sends[3];
    for (int i = 0; i < 3; i++)
        MPI_Isend(&values[i], 1, MPI_INT, (rank + 1) % size, 0, comms[i], &sends[i]);
    for (int i = 2; i >= 0; i--) {
        MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
        CHECK(received == i);
    }
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);

    MPI_Comm_test_inter(comms[1], &is_inter);
    MPI_Topo_test(comms[1], &topology);
    CHECK(!is_inter && topology == MPI_UNDEFINED);
    check_progression(comms[1], 0, 1);
    check_progression(comms[2], 0, 1);
    MPI_Comm_dup(MPI_COMM_SELF, &comms[1]);
    check_progression(comms[1], rank, size);
}

static void test_split(void)
{
    MPI_Comm made, reversed;
    MPI_Comm_split(WORLD, rank % 3, 0, &made);
    check_progression(made, rank % 3, 3);
    MPI_Comm_split(WORLD, rank % 2 ? INT_MAX : MPI_UNDEFINED, rank, &made);
    CHECK(size == 1 || !(rank % 2) || compare(WORLD, made) == MPI_UNEQUAL);
    check_progression(made, 1, 2);

    /* The keys lie too far apart to subtract. */
    MPI_Comm_split(WORLD, 0, rank == 0 ? INT_MAX : INT_MIN + size - rank, &reversed);
    CHECK(compare(WORLD, reversed) == (size == 1 ? MPI_CONGRUENT : MPI_SIMILAR));
    int color = (size - 1 - rank) % 2;
    MPI_Comm_split(reversed, color, 0, &made);
    check_progression(reversed, size - 1, -1);
    check_progression(made, size - 1 - color, -2);
}

static void test_create(void)
{
    MPI_Comm made;
    MPI_Group group = group_of_progression(size - 1, -2);
    MPI_Comm_create(WORLD, group, &made);
    MPI_Group_free(&group);
    check_progression(made, size - 1, -2);

    group = group_of_progression(rank % 2, 2);
    MPI_Comm_create(WORLD, group, &made);
    MPI_Group_free(&group);
    check_progression(made, rank % 2, 2);

    MPI_Comm_create(WORLD, MPI_GROUP_EMPTY, &made);
    CHECK(made == MPI_COMM_NULL);
}

/* Only members call, and a wildcard receive on the parent sees nothing of it. */
static void test_create_group(void)
{
    MPI_Comm parent, made;
    MPI_Comm_split(WORLD, 0, -rank, &parent);
    MPI_Request wildcard;
    MPI_Status status;
    MPI_Irecv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, parent, &wildcard);
    for (int first = 0; first <= rank; first++) {
        MPI_Group group = group_of_progression(first, 1);
        MPI_Comm_create_group(parent, group, first % 2 ? INT_MAX : 0, &made);
        MPI_Group_free(&group);
        check_progression(made, first, 1);
    }
    MPI_Comm_create_group(parent, MPI_GROUP_EMPTY, 0, &made);
    CHECK(made == MPI_COMM_NULL);

    int cancelled;
    MPI_Cancel(&wildcard);
    MPI_Wait(&wildcard, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    MPI_Comm_free(&parent);
}

static void test_free_during_traffic(int count)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, rank, &comm);
    int *sent = ramp(ints(count), count, rank), *received = ints(count);
    int previous = (rank + size - 1) % size;
    MPI_Request requests[2];
    MPI_Irecv(received, count, MPI_INT, previous, 0, comm, &requests[0]);
    if (rank == 0)
        sleep_ms(5); /* so that its receiver has mostly freed the communicator by then */
    MPI_Isend(sent, count, MPI_INT, (rank + 1) % size, 0, comm, &requests[1]);
    MPI_Comm_free(&comm);
    CHECK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    CHECK(is_ramp(received, count, previous));
    free(sent);
    free(received);
}

static bool is_named(MPI_Comm comm, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(comm, name, &length);
    return strcmp(name, expected) == 0 && length == (int)strlen(expected);
}

static void test_names(void)
{
    CHECK(is_named(WORLD, "MPI_COMM_WORLD") && is_named(MPI_COMM_SELF, "MPI_COMM_SELF"));
    CHECK(is_named(MPI_COMM_NULL, "MPI_COMM_NULL"));
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    CHECK(is_named(comm, ""));
    char name[2 * MPI_MAX_OBJECT_NAME] = "";
    memset(name, 'x', sizeof name - 1);
    MPI_Comm_set_name(comm, name);
    name[MPI_MAX_OBJECT_NAME - 1] = '\0';
    CHECK(is_named(comm, name));
    MPI_Comm_set_name(comm, " rows");
    CHECK(is_named(comm, " rows"));
    MPI_Comm_free(&comm);
}

static bool asserts_no_any_tag(MPI_Comm comm)
{
    MPI_Info used;
    char value[8];
    int found;
    MPI_Comm_get_info(comm, &used);
    MPI_Info_get(used, "unheard_of", sizeof value - 1, value, &found);
    CHECK(!found);
    MPI_Info_get(used, "mpi_assert_no_any_tag", sizeof value - 1, value, &found);
    MPI_Info_free(&used);
    CHECK(found);
    return strcmp(value, "true") == 0;
}

static void test_hints(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "unheard_of", "true");
    MPI_Comm hinted, copy;
    MPI_Comm_dup_with_info(WORLD, info, &hinted);
    MPI_Comm_dup(hinted, &copy);
    CHECK(asserts_no_any_tag(hinted) && !asserts_no_any_tag(copy));
    MPI_Comm_set_info(copy, info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "false");
    MPI_Comm_set_info(hinted, info);
    CHECK(!asserts_no_any_tag(hinted) && asserts_no_any_tag(copy));
    MPI_Info_free(&info);
    check_progression(hinted, 0, 1);
    check_progression(copy, 0, 1);
}

static void test_refusals(void)
{
    MPI_Comm comm = WORLD;
    REFUSED(MPI_Comm_free(&comm), MPI_ERR_COMM, "MPI_COMM_WORLD cannot be freed");
    comm = MPI_COMM_NULL;
    REFUSED(MPI_Comm_free(&comm), MPI_ERR_COMM, "comm is MPI_COMM_NULL");
    REFUSED(MPI_Comm_dup(WORLD, nullptr), MPI_ERR_ARG, "newcomm is NULL");
    REFUSED(MPI_Comm_split(WORLD, -5, 0, &comm), MPI_ERR_ARG, "color -5");
    REFUSED(MPI_Comm_split_type(WORLD, 77, 0, MPI_INFO_NULL, &comm), MPI_ERR_ARG, "split_type 77");
    REFUSED(MPI_Comm_create(WORLD, MPI_GROUP_NULL, &comm), MPI_ERR_GROUP, "MPI_GROUP_NULL");
    MPI_Group all = group_of_progression(0, 1);
    REFUSED(MPI_Comm_create_group(WORLD, all, MPI_ANY_TAG, &comm), MPI_ERR_TAG, "tag -2");
    if (size > 1)
        REFUSED(MPI_Comm_create(MPI_COMM_SELF, all, &comm), MPI_ERR_GROUP, "not in the comm");
    MPI_Group_free(&all);
}

int main(void)
{
    start_returning(ANY_SIZE);
    test_refusals();
    test_dup();
    test_split();
    test_create();
    test_create_group();
    test_free_during_traffic(1);
    test_free_during_traffic(300000);
    test_names();
    test_hints();
    return finish();
}
