"""mpicc and mpicxx compile, link, and answer questions."""

import shlex
import shutil
from pathlib import Path

from harness import BUILD, MPICC, MPICXX, ROOT, main, run

HELLO = ROOT / "tests/launch/programs/hello.c"
GREETING = "rank 0 of 1, sum 0\n"
STRICT = "-Wall", "-Wextra", "-Wpedantic", "-Werror"


def answer(*query, wrapper=MPICC, **variables):
    return shlex.split(run(wrapper, *query, **variables).succeeds().out)


def test_compile_then_link():
    run(MPICC, "-std=c23", *STRICT, "-c", HELLO).succeeds()
    run(MPICC, "hello.o", "-o", "linked").succeeds()
    assert run("./linked").succeeds().out == GREETING


def test_cxx():
    source = ROOT / "tests/tools/programs/version.cpp"
    run(MPICXX, "-std=c++23", *STRICT, source, "-o", "version").succeeds()
    assert run("./version").succeeds().out == "MPI 5.0\n"


def test_arguments_stay_text():
    words = ['-DTEXT="a  b"', "$(touch x)", "*", "", "it's"]
    printed = run(MPICC, "-c", *words, WEFT_CC=r"printf %s\n").succeeds().out.splitlines()
    assert printed[-len(words) :] == words
    assert answer("-show", "-c", words[0], *words[2:])[-4:] == [words[0], *words[2:]]


def test_a_compiler_error_is_passed_on():
    Path("wrong.c").write_text("#error on purpose\n")
    outcome = run(MPICC, "wrong.c")
    assert outcome.status == 1 and "on purpose" in outcome.err


def test_the_compiler_can_be_changed():
    assert answer("-show", WEFT_CC="ccache other")[:2] == ["ccache", "other"]
    assert answer("-showme:command", wrapper=MPICXX, WEFT_CXX="other++") == ["other++"]


def test_both_dialects_of_query():
    for query in "-showme:compile", "--showme:compile", "-compile-info", "-show-compile-info":
        assert f"-I{BUILD}/include" in answer(query) and "-lmpi_abi" not in answer(query), query
    for query in "-showme:link", "-link_info", "-show-link-info", "-show", "--showme":
        assert {f"-L{BUILD}/lib", "-lmpi_abi"} <= set(answer(query)), query
    assert answer("-showme:incdirs") == [f"{BUILD}/include"]
    assert answer("-showme:libdirs", wrapper=BUILD / "bin/mpicc_abi") == [f"{BUILD}/lib"]


def test_an_unknown_query_fails():
    run(MPICC, "-showme:colour").fails(2, "unknown query -showme:colour")


def test_a_copy_of_the_build_works_anywhere():
    prefix = Path("odd, place").resolve()
    for part in "bin", "include", "lib":
        shutil.copytree(BUILD / part, prefix / part, symlinks=True)
    Path("link").symlink_to(prefix / "bin/mpicc")
    run(*answer("-show", HELLO, "-o", "moved", wrapper="./link")).succeeds()
    assert f"{prefix}/lib/libmpi_abi.so.1" in run("ldd", "moved").out
    assert run(prefix / "bin/mpiexec", "./moved").succeeds().out == GREETING


main()
