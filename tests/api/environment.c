/* ranks: 2 */
/* Time, memory, names, what the ABI reports, and handles as integers. */
#include "refusal.h"

#include <unistd.h>

static bool holds(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    return found && strcmp(value, expected) == 0;
}

static void test_clock(void)
{
    double outer_start = now(), inner_start = MPI_Wtime();
    sleep_ms(10);
    double inner = MPI_Wtime() - inner_start, outer = now() - outer_start;
    CHECK(inner >= 0.0099 && inner <= outer + 1e-4);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);
}

static void test_memory(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    int *memory;
    MPI_Alloc_mem(1000 * sizeof *memory, info, (void *)&memory);
    CHECK((uintptr_t)memory % 65536 == 0);
    MPI_Bcast(ramp(memory, 1000, rank), 1000, MPI_INT, 1, WORLD);
    CHECK(is_ramp(memory, 1000, 1));
    CHECK(MPI_Free_mem(memory) == MPI_SUCCESS);
    CHECK(MPI_Alloc_mem(0, MPI_INFO_NULL, (void *)&memory) == MPI_SUCCESS);
    CHECK(MPI_Free_mem(memory) == MPI_SUCCESS);

    void *none;
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "48");
    REFUSED(MPI_Alloc_mem(8, info, &none), MPI_ERR_INFO_VALUE, "'48' is not a power of two");
    REFUSED(MPI_Alloc_mem(-8, MPI_INFO_NULL, &none), MPI_ERR_SIZE, "size -8");
    if (native)
        REFUSED(MPI_Alloc_mem(INTPTR_MAX, MPI_INFO_NULL, &none), MPI_ERR_NO_MEM, "cannot allocate");
    MPI_Info_free(&info);

    CHECK(MPI_Aint_add(100, -30) == 70 && MPI_Aint_diff(100, 130) == -30);
}

static void test_surroundings(const char *command)
{
    char host[MPI_MAX_PROCESSOR_NAME], name[MPI_MAX_PROCESSOR_NAME], folder[MPI_MAX_INFO_VAL];
    int length;
    CHECK(gethostname(host, sizeof host) == 0 && getcwd(folder, sizeof folder));
    MPI_Get_processor_name(name, &length);
    CHECK(strcmp(name, host) == 0 && length == (int)strlen(host));

    CHECK(holds(MPI_INFO_ENV, "command", command) && holds(MPI_INFO_ENV, "maxprocs", "2"));
    CHECK(holds(MPI_INFO_ENV, "host", host) && holds(MPI_INFO_ENV, "wdir", folder));

    MPI_Info info;
    MPI_Info_create_env(3, (char *[]){"solver", "-v", "mesh", nullptr}, &info);
    CHECK(holds(info, "command", "solver") && holds(info, "argv", "-v mesh"));
    MPI_Info_free(&info);
}

static void test_abi(void)
{
    MPI_Info info;
    MPI_Abi_get_info(&info);
    CHECK(holds(info, "mpi_aint_size", "8") && holds(info, "mpi_count_size", "8"));
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    CHECK(holds(info, "mpi_integer_size", "4") && holds(info, "mpi_real8_supported", "true"));
    REFUSED(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "already set");
    MPI_Info_free(&info);

    int32_t yes = -1, no = -1;
    int is_set;
    MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &is_set);
    CHECK(is_set && yes == 1 && no == 0);
    REFUSED(MPI_Abi_get_fortran_booleans(3, &yes, &no, &is_set), MPI_ERR_ARG, "logical_size 3");
}

static void convert_handles(int)
{
    enum { COUNT = 200 };
    MPI_Info infos[COUNT];
    int numbers[COUNT];
    for (int i = 0; i < COUNT; i++) {
        MPI_Info_create(&infos[i]);
        numbers[i] = MPI_Info_toint(infos[i]);
        CHECK(numbers[i] >= 4096);
    }
    for (int i = 0; i < COUNT; i++) {
        CHECK(MPI_Info_fromint(numbers[i]) == infos[i] && MPI_Info_toint(infos[i]) == numbers[i]);
        MPI_Info_free(&infos[i]);
    }
}

static void test_handles_as_integers(void)
{
    CHECK(MPI_Comm_toint(WORLD) == 0x101 && MPI_Comm_fromint(0x102) == MPI_COMM_SELF);
    CHECK(MPI_Type_fromint(MPI_Type_toint(MPI_INT)) == MPI_INT);
    CHECK(MPI_Win_fromint(MPI_Win_toint(MPI_WIN_NULL)) == MPI_WIN_NULL);
    run_threads(4, convert_handles);

    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
    request = MPI_Request_fromint(MPI_Request_toint(request));
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == 1 - rank);
    REFUSED(MPI_Barrier(MPI_Comm_fromint(123456789)), MPI_ERR_COMM, "not a handle");
}

int main(int, char **argv)
{
    start_returning(2);
    test_clock();
    test_memory();
    test_surroundings(argv[0]);
    test_abi();
    test_handles_as_integers();
    return finish();
}
