"""The library exports the ABI and nothing else, and says which functions it lacks."""

import csv
import re
from pathlib import Path

import harness
from harness import BUILD, MPICC, MPICXX, ROOT, mpiexec, run

LIBRARY = BUILD / "lib/libmpi_abi.so.1"

with (ROOT / "include/abi/functions.tsv").open() as table:
    FUNCTIONS = {row["name"]: row for row in csv.DictReader(table, delimiter="\t")}


def names_in(text):
    return set(re.findall(r"\bMPI_\w+", text))


def with_large_forms(names):
    return names | ({f"{name}_c" for name in names} & FUNCTIONS.keys())


def documented_as_unsupported():
    lines = (BUILD / "docs/unsupported.md").read_text().splitlines()
    return with_large_forms(names_in("".join(line for line in lines if line.startswith("|"))))


def test_exports():
    listing = run("nm", "--dynamic", "--defined-only", LIBRARY).succeeds().out
    exported = {line.split()[-1] for line in listing.splitlines()}
    assert exported == FUNCTIONS.keys() | {f"P{name}" for name in FUNCTIONS}


def test_names_that_any_vendor_can_replace():
    assert "[libmpi_abi.so.1]" in run("readelf", "--dynamic", LIBRARY).succeeds().out
    assert "Version definition" not in run("readelf", "--version-info", LIBRARY).succeeds().out


def test_the_library_calls_no_name_of_mpi():
    assert not re.findall(r"P?MPI_\w+", run("readelf", "-W", "--relocs", LIBRARY).succeeds().out)


def test_each_function_has_a_row_or_is_documented():
    rows = [path.read_text() for path in (ROOT / "src/api/tables").glob("*.tsv")]
    names = set(re.findall(r"(?m)^MPI_\w+", "".join(rows)))
    for name in re.findall(r"(?m)^MPI_(\w+)\tcollective", "".join(rows)):
        names |= {f"MPI_I{name.lower()}", f"MPI_{name}_init"}
    implemented = with_large_forms(names)
    assert documented_as_unsupported() == FUNCTIONS.keys() - implemented


def check_of_refusal(name):
    parameters = FUNCTIONS[name]["parameters"].split(", ")
    call = f"{name}({', '.join('0' for text in parameters if text != 'void')})"
    if name.startswith("MPI_T_"):
        code = "CANNOT_INIT" if name == "MPI_T_init_thread" else "NOT_INITIALIZED"
        return f"CHECK({call} == MPI_T_ERR_{code});"
    return f'REFUSED({call}, MPI_ERR_UNSUPPORTED_OPERATION, "does not implement {name}");'


def test_unsupported_functions_raise_with_their_name():
    checks = "\n".join(map(check_of_refusal, sorted(documented_as_unsupported())))
    Path("calls.c").write_text(
        f'#include "api/refusal.h"\n'
        f"int main(void) {{ start_returning(2);\n{checks}\nreturn finish(); }}\n"
    )
    run(MPICC, "-D_GNU_SOURCE", f"-I{ROOT}/tests", "calls.c", "-o", "calls").succeeds()
    mpiexec("-n", 2, "./calls").succeeds()


def test_the_header_in_each_language():
    source = """
        #include <mpi.h>
        #include <mpi.h>
        static MPI_Datatype types[] = {MPI_INT, MPI_DATATYPE_NULL};
        int main(void) { return MPI_Send(MPI_BOTTOM, 0, types[0], 0, 0, MPI_COMM_WORLD); }
    """.rstrip(" ")
    strictly = ["-fsyntax-only", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    for standard in "c89", "c99", "c23":
        flags = [f"-std={standard}", "-Wstrict-prototypes"]
        run(MPICC, *strictly, *flags, "-xc", "-", stdin=source).succeeds()
    for standard in "c++98", "c++23":
        flags = [f"-std={standard}", "-Wold-style-cast"]
        run(MPICXX, *strictly, *flags, "-xc++", "-", stdin=source).succeeds()


harness.main()
