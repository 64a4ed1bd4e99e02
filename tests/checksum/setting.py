"""What a user sees of a mismatch, with the setting and without."""

from harness import main, mpiexec, program

MPI_ERR_OTHER = 16
SOURCE = "tests/checksum/programs/changed_buffer.c"


def test_a_mismatch_ends_the_job():
    mpiexec("-n", 1, program(SOURCE), WEFT_CHECKSUM="1").fails(
        MPI_ERR_OTHER,
        "^weft: MPI_Recv on rank 0: MPI_ERR_OTHER: "
        "the message of 1048576 bytes from rank 0 with tag 7 fails its checksum$",
    )


def test_nothing_is_checked_by_default():
    mpiexec("-n", 1, program(SOURCE)).succeeds()


main()
