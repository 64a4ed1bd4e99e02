/* ranks: 2 */
/* guest: no */
/* One-sided, partitioned and nonblocking collective traffic, damaged while it lies in the link. */
#include "damage.h"

enum { BYTES = 200 };

static struct payload data, exposed;

/* Rank 0 has just sent the data, and rank 1 has yet to enter MPI. */
static void damage_in_link(bool damaged)
{
    CHECK(rank != 0 || !damaged || flip_marks(&data) > 0);
    meet();
}

static void begin(void)
{
    begin_trial(BYTES / 2);
    memset(exposed.memory, 0, BYTES);
    if (rank == 0)
        fill(&data);
    meet();
}

static void judge_code(int code, bool damaged)
{
    CHECK(damaged ? code == MPI_ERR_OTHER && error_says(code, "200 bytes") &&
                        error_says(code, "fails its checksum")
                  : code == MPI_SUCCESS);
}

/* The origin is told. An update that is damaged is not made. */
static void check_one_sided(MPI_Win win, bool updates, bool damaged)
{
    MPI_Win_fence(0, win);
    begin();
    if (rank == 0 && updates)
        MPI_Accumulate(ARGUMENTS(data), 1, 0, BYTES, MPI_BYTE, MPI_BOR, win);
    else if (rank == 0)
        MPI_Put(ARGUMENTS(data), 1, 0, BYTES, MPI_BYTE, win);
    damage_in_link(damaged);
    judge_code(MPI_Win_fence(0, win), damaged && rank == 0);
    CHECK(rank == 0 ||
          (updates && damaged ? exposed.memory[1] == 0 : wrong_bits(&exposed) == damaged));
}

static void check_request(bool is_partitioned, bool damaged)
{
    MPI_Request request;
    begin();
    struct payload *own = rank == 0 ? &data : &exposed;
    if (!is_partitioned)
        MPI_Bcast_init(ARGUMENTS(*own), 0, WORLD, MPI_INFO_NULL, &request);
    else if (rank == 0)
        MPI_Psend_init(data.memory, 1, BYTES, MPI_BYTE, 1, TAG, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(exposed.memory, 1, BYTES, MPI_BYTE, 0, TAG, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (is_partitioned && rank == 0)
        MPI_Pready(0, request);
    damage_in_link(damaged);
    judge_code(MPI_Wait(&request, MPI_STATUS_IGNORE), damaged && rank == 1);
    CHECK(wrong_bits(own) == (damaged && rank == 1));
    MPI_Request_free(&request);
}

int main(void)
{
    MPI_Win win;
    start_checking(true);
    data = new_payload(BYTES, false);
    exposed = new_payload(BYTES, false);
    MPI_Win_create(exposed.memory, BYTES, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int damaged = 1; damaged >= 0; damaged--) {
        for (int variant = 0; variant < 2; variant++) {
            check_one_sided(win, variant, damaged);
            check_request(variant, damaged);
        }
    }
    MPI_Win_free(&win);
    free_payload(&data);
    free_payload(&exposed);
    return finish();
}
