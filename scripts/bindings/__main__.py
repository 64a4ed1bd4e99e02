"""Write the generated files under a build folder: python3 -m scripts.bindings BUILD."""

import sys
from pathlib import Path

from . import header, library
from .tables import TableError, read_functions, read_rows


def write_if_changed(path: Path, text: str) -> None:
    """Leave a file that is up to date alone, so that what includes it is not rebuilt."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(build: Path) -> None:
    functions = read_functions()
    rows = read_rows(functions)
    bindings = library.bind(functions, rows)
    outputs = {
        "include/mpi.h": header.render(functions),
        "gen/api/api.h": library.render_prototypes(bindings),
        "gen/api/bindings.c": library.render_entry_points(functions, bindings),
        "gen/api/exports.map": library.EXPORTS,
        "docs/unsupported.md": library.render_unsupported(functions, bindings),
    }
    for name, text in outputs.items():
        write_if_changed(build / name, text)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except TableError as error:
        sys.exit(str(error))
