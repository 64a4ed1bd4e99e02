"""examples/halo.c gets the exact answer in any shape of job."""

from harness import main, mpiexec, program

HALO = program("examples/halo.c")


def test_shapes():
    for ranks, threads in (1, 1), (2, 4), (3, 2):
        lines = mpiexec("-n", ranks, HALO, threads, 100).succeeds().out.splitlines()
        assert lines[0].startswith(f"{ranks} ranks x {threads} threads")
        assert lines[1].endswith(": correct")


def test_a_bad_argument_gets_the_usage():
    mpiexec(HALO, "many").fails(1, "usage: halo")


main()
