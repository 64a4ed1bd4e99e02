"""The generator refuses a table with a mistake, and names the row."""

import shutil
import sys
from pathlib import Path

import harness
from harness import ROOT, run

for folder in "scripts/bindings", "include/abi":
    shutil.copytree(ROOT / folder, folder)
Path("src/api/tables").mkdir(parents=True)


def generate(*rows):
    Path("src/api/tables/some.tsv").write_text("\n".join(["name\toptions", *rows, ""]))
    return run(sys.executable, "-m", "scripts.bindings", "out")


def test_a_row_implements_both_forms():
    generate("MPI_Send").succeeds()
    assert Path("out/gen/api/api.h").read_text().count("weft_api_") == 1
    assert Path("out/gen/api/bindings.c").read_text().count("weft_api_send(") == 2
    unsupported = Path("out/docs/unsupported.md").read_text()
    assert "`MPI_Recv`" in unsupported and "`MPI_Send`" not in unsupported


def test_mistakes():
    generate("MPI_Sned").fails(1, "some.tsv: MPI_Sned: not a function")
    generate("MPI_Send", "MPI_Send").fails(1, "MPI_Send: also in")
    generate("MPI_Send\tquickly").fails(1, "MPI_Send: 'quickly' names neither")
    generate("MPI_Send\ttag=odd").fails(1, "MPI_Send: 'odd' is not one of")
    generate("MPI_Rsend\tsame_as=MPI_Send").fails(1, "MPI_Rsend: MPI_Send has no row")
    generate("MPI_Gather\tat_root=receive").fails(1, "MPI_Gather: at_root is 'receive'")


harness.main()
