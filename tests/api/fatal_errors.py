"""An error that no handler takes ends the job, with one line that explains it."""

import harness
from harness import mpiexec, program, run

ERR_RANK, ERR_GROUP, ERR_OTHER = 6, 9, 16
BAD_RANK = "^weft: MPI_Send on rank 2: MPI_ERR_RANK: dest 17 is not a rank in a group of 3$"


def alone(mistake):
    return run(program("tests/api/programs/fail.c"), mistake)


def launched(mistake):
    return mpiexec("-n", 3, program("tests/api/programs/fail.c"), mistake)


def test_no_mistake():
    launched("none").succeeds()
    alone("none").succeeds()


def test_handlers_that_end_the_job():
    assert launched("bad-rank").fails(ERR_RANK, BAD_RANK).out == "last words\n"
    launched("errors-abort").fails(ERR_RANK, BAD_RANK)
    alone("bad-rank").fails(ERR_RANK, "MPI_Send on rank 0: .* dest 17")


def test_a_call_with_no_communicator_uses_the_handler_of_self():
    launched("no-communicator").fails(ERR_GROUP, "MPI_Group_size on rank 2: .*MPI_GROUP_NULL")


def test_a_code_of_the_program():
    launched("own-code").fails(1, "MPI_Comm_call_errhandler on rank 2: .*the mesh is torn")


def test_abort():
    launched("abort").fails(42, r"\b42\b")
    alone("abort").fails(42, "MPI_Abort was called with error code 42")


def test_calls_at_the_wrong_time():
    alone("before-init").fails(ERR_OTHER, "MPI_Comm_rank: MPI_ERR_OTHER: called before MPI_Init")
    alone("after-finalize").fails(ERR_OTHER, "MPI_Barrier on rank 0: .* after MPI_Finalize")
    alone("init-again").fails(ERR_OTHER, "MPI_Init on rank 0: .* already been finalized")


harness.main()
