#!/usr/bin/env python3
"""Print how much of a transfer each library hides behind computation (see overlap.c).

Overlap is one less the cost to the computing rank over the library's own time for the transfer,
and at least zero. Each library also runs with its settings for asynchronous progress.
"""

import argparse
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from compare import HERE, Library, build, present, run

CASES = ["sender", "receiver", "late-receiver"]

# Open MPI has no such setting for shared memory.
VARIANTS: dict[str, dict[str, dict[str, str]]] = {
    "mpich4": {"": {}, "+async": {"MPIR_CVAR_ASYNC_PROGRESS": "1"}},
    "mpich5+vci": {"": {}, "+async": {"MPIR_CVAR_ASYNC_PROGRESS": "1"}},
    "ompi": {"": {}},
    "intel": {"": {}, "+async": {"I_MPI_ASYNC_PROGRESS": "1"}},
    "weft": {
        "": {},
        "+dedicated": {"WEFT_PROGRESS": "dedicated"},
        "+manual": {"WEFT_PROGRESS": "manual"},
    },
}


def variants(libraries: list[Library]) -> list[Library]:
    return [
        replace(library, name=library.name + suffix, env=library.env | env)
        for library in libraries
        for suffix, env in VARIANTS.get(library.name, {}).items()
    ]


def describe(library: Library, program: Path, args: list[str], runs: int) -> str:
    results = []
    for _ in range(runs):
        printed = run(library, "2", program, args)
        if not printed:
            return "failed"
        alone, cost = map(int, printed.split()[-2:])
        results.append((max(0.0, 1 - cost / alone), cost / 1000, alone / 1000))
    overlap, cost_us, alone_us = map(statistics.median, zip(*results, strict=True))
    return f"{overlap:4.0%} ({cost_us:.1f} of {alone_us:.0f} us)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--weft", type=Path, default=HERE.parent / "build", help="Weft's folder")
    parser.add_argument("--alone", action="store_true", help="time Weft without its peers")
    parser.add_argument("--bytes", type=int, default=1 << 20, help="the message's size")
    parser.add_argument("--runs", type=int, default=5, help="how many runs make each median")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error(f"--runs is {options.runs}, but must be at least 1")

    print(f"{'who computes:':18}" + "".join(f"{case:>28}" for case in CASES))
    with tempfile.TemporaryDirectory() as folder:
        for library in variants(present(options.weft, options.alone)):
            program = build(library, "overlap", Path(folder))
            cells = (
                describe(library, program, [case, str(options.bytes)], options.runs)
                for case in CASES
            )
            print(f"{library.name:18}" + "".join(f"{cell:>28}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
