"""A user's project finds Weft through pkg-config, CMake and Meson."""

import os
import shlex
import shutil
from pathlib import Path
from unittest import SkipTest

from harness import BUILD, INSTRUMENTED, MPICC, ROOT, main, mpiexec, run

COMPILER = run(MPICC, "-showme:command").out.strip()

CMAKE = """
cmake_minimum_required(VERSION 4.4)
project(hello C)
find_package(MPI 5.0 REQUIRED)
add_executable(hello hello.c)
target_link_libraries(hello MPI::MPI_C)
"""

MESON = """
project('hello', 'c')
executable('hello', 'hello.c', dependencies: dependency('mpi', method: 'config-tool'))
"""


def new_project(tool):
    if not shutil.which(tool):
        raise SkipTest(f"{tool} is not installed")
    folder = Path(tool).resolve()
    folder.mkdir()
    shutil.copy(ROOT / "tests/launch/programs/hello.c", folder)
    return folder


def step(*command, **variables):
    path = f"{BUILD}/bin:{os.environ['PATH']}"
    outcome = run(*command, PATH=path, CC=COMPILER, **variables)
    assert outcome.status == 0, outcome
    return outcome.out


def check(built):
    lines = mpiexec("-n", 2, built).succeeds().sorted_lines
    assert lines == ["rank 0 of 2, sum 1", "rank 1 of 2, sum 1"]


def test_pkg_config():
    folder = new_project("pkg-config")
    for name in "weft", "mpi-c":
        query = "pkg-config", "--cflags", "--libs", name
        flags = shlex.split(step(*query, PKG_CONFIG_PATH=f"{BUILD}/lib/pkgconfig"))
        step(*shlex.split(COMPILER), folder / "hello.c", "-o", folder / name, *flags)
        check(folder / name)


def test_cmake():
    if INSTRUMENTED:
        raise SkipTest("CMake drops a wrapper's sanitizer flags")
    folder = new_project("cmake")
    (folder / "CMakeLists.txt").write_text(CMAKE)
    step("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "out")
    step("ninja", "-C", folder / "out")
    check(folder / "out/hello")


def test_meson():
    if INSTRUMENTED:
        raise SkipTest("Meson drops a wrapper's sanitizer flags")
    folder = new_project("meson")
    (folder / "meson.build").write_text(MESON)
    step("meson", "setup", folder / "out", folder)
    step("ninja", "-C", folder / "out")
    check(folder / "out/hello")


main()
