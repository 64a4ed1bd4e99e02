#!/usr/bin/env python3
"""Check that includes between the folders of src go one way: layers.py FILE..."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A layer includes only itself and those to its right.
LAYERS = "api rma p2p comm coll op datatype core progress transports cm_udcm layout launch util"
LOWEST_WITH_MPI_HEADER = "progress"
# The programs in src/tools are not part of the library, and use little of it.
HIGHEST_FOR_TOOLS = "launch"
EXCEPTIONS = {"src/tools/weft_info.c": "transports"}  # the layer that a file counts as

ORDER = LAYERS.split()
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def usable_by(layer: str) -> set[str]:
    """The first parts of the names that the layer may include."""
    usable = {layer, *ORDER[ORDER.index(HIGHEST_FOR_TOOLS if layer == "tools" else layer) :]}
    return usable | {"mpi.h"} if LOWEST_WITH_MPI_HEADER in usable else usable


def faults(path: Path) -> Iterator[str]:
    layer = EXCEPTIONS.get(str(path), path.parts[1])
    if layer not in (*ORDER, "tools"):
        yield f"{path}: src/{layer} has no place among the layers in scripts/layers.py"
        return
    forbidden = {*ORDER, "tools", "mpi.h", ".."} - usable_by(layer)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if (include := INCLUDE.match(line)) and include[1].split("/")[0] in forbidden:
            yield f"{path}:{number}: {layer} may not include {include[1]}"


if __name__ == "__main__":
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name))]
    sys.exit("\n".join(found) or None)
