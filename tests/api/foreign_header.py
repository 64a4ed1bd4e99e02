# time limit: 300
"""Programs built with MPICH's header and library for the standard ABI run on Weft."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import harness
from harness import BUILD, MPICC, ROOT, mpiexec, run

SKIP = 77
PACKAGE = "mpich=5.0.2"
OWN_HEADER = (BUILD / "include/mpi.h").read_text()


def find_mpich():
    """The copy that the benchmarks use, or else one of its own in the build folder."""
    peers = Path(os.environ.get("MPI_PEERS", Path.home() / ".cache/mpi-peers"))
    own = BUILD / "foreign-mpich"
    for prefix in peers / "mpich", own:
        if (prefix / "include/mpi_abi.h").exists():
            return prefix
    install = ["micromamba", "create", "-yq", "--no-deps", "-p", own, "-c", "conda-forge", PACKAGE]
    try:
        subprocess.run(install, check=True, timeout=200)
    except (OSError, subprocess.SubprocessError) as error:
        print(f"cannot install {PACKAGE}: {error}")
        sys.exit(SKIP)
    return own


def ask_mpicc(question):
    return shlex.split(run(MPICC, f"-showme:{question}").succeeds().out)


def compile_foreign(*arguments):
    flags = [flag for flag in ask_mpicc("compile") if not flag.startswith("-I")]
    run(*ask_mpicc("command"), *flags, "-D_GNU_SOURCE", "-Iforeign", *arguments).succeeds()


def test_constants_agree():
    names = re.findall(r"(?m)^(?:#define|   ) (MPI_\w*[^\W_]) ", OWN_HEADER)
    assert len(names) > 300
    lines = [f'printf("{name} %jd\\n", (intmax_t)(intptr_t){name});' for name in names]
    for name in "MPI_Status", "MPI_Aint", "MPI_Count", "MPI_Offset":
        lines.append(f'printf("{name} %zu\\n", sizeof({name}));')
    Path("constants.c").write_text(
        "\n".join(["#include <mpi.h>", "#include <stdio.h>", "int main(void) {", *lines, "}"])
    )
    run(MPICC, "constants.c", "-o", "own").succeeds()
    compile_foreign("constants.c", "-o", "theirs")
    own, theirs = (set(run(name).succeeds().sorted_lines) for name in ("./own", "./theirs"))
    assert own == theirs, own ^ theirs


def test_prototypes_agree():
    """A second declaration is an error if its type differs."""
    pattern = r"(?m)^\w+ +(P?MPI_\w+)\(.*\);"
    foreign_names = re.findall(pattern, Path("foreign/mpi.h").read_text())
    assert len(foreign_names) > 1000
    assert not set(foreign_names) - set(re.findall(pattern, OWN_HEADER))
    prototypes = [match[0] for match in re.finditer(pattern, OWN_HEADER)]
    Path("prototypes.c").write_text("\n".join(["#include <mpi.h>", *prototypes, ""]))
    compile_foreign("-fsyntax-only", "prototypes.c")


def test_programs_run():
    library = [MPICH / "lib/libmpi_abi.so", "-Wl,--unresolved-symbols=ignore-in-shared-libs"]
    for name, ranks in {"init": 2, "comms": 3, "attributes": 2, "bad_arguments": 3}.items():
        compile_foreign(f"-I{ROOT}/tests", ROOT / f"tests/api/{name}.c", *library, "-o", name)
        mpiexec("-n", ranks, f"./{name}", LD_LIBRARY_PATH=str(BUILD / "lib")).succeeds()


MPICH = find_mpich()
Path("foreign").mkdir()
shutil.copy(MPICH / "include/mpi_abi.h", "foreign/mpi.h")
harness.main()
