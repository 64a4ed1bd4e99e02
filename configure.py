#!/usr/bin/env python3
"""Find the compiler and the libraries, and write the build's ninja file."""

import argparse
import os
import sys
from pathlib import Path

from buildsys import graph, toolchain


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cc",
        default=os.environ.get("CC", "cc"),
        help="the C compiler: gcc, clang or a cross compiler (default: $CC, or cc)",
    )
    parser.add_argument(
        "--cxx",
        default=os.environ.get("CXX"),
        help="the compiler behind mpicxx (default: $CXX, or the C compiler's sibling)",
    )
    parser.add_argument(
        "--cflags",
        default=os.environ.get("CFLAGS", ""),
        help="further compiler flags, as in --cflags=-O0 (default: $CFLAGS)",
    )
    parser.add_argument(
        "--ldflags",
        default=os.environ.get("LDFLAGS", ""),
        help="further linker flags (default: $LDFLAGS)",
    )
    parser.add_argument(
        "--pkg-config",
        default=os.environ.get("PKG_CONFIG"),
        help="the program that finds libraries (default: $PKG_CONFIG, or the target's pkg-config)",
    )
    parser.add_argument(
        "--sanitize",
        choices=sorted(toolchain.SANITIZERS),
        help="instrument the build; address includes undefined behaviour",
    )
    parser.add_argument(
        "--tsan-library",
        choices=["auto", "no"],
        default="auto",
        help="whether to build the library that mpicc -fsanitize=thread links (default: auto)",
    )
    parser.add_argument(
        "--build-dir",
        help="where the build goes, from the top of the tree (default: build, or build-SANITIZER)",
    )
    parser.add_argument("--quiet", action="store_true", help="print only errors")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    os.chdir(Path(__file__).resolve().parent)
    folder = Path(options.build_dir or "-".join(filter(None, ["build", options.sanitize])))
    try:
        tools = toolchain.find(options)
    except toolchain.MissingError as error:
        sys.exit(f"configure.py: {error}")

    # Spelt out, so that ninja repeats this run whatever its own environment holds.
    repeat = [sys.executable, "configure.py", "--quiet"] + [
        f"--{name.replace('_', '-')}={value}"
        for name, value in vars(options).items()
        if name != "quiet" and value is not None
    ]
    ninja_file = graph.write(folder, tools, repeat)

    if not options.quiet:
        print(f"compiler    {tools.description}")
        for name, version in tools.required.items():
            print(f"{name:<11} {version}")
        for name, fabric in toolchain.FABRICS.items():
            absence = f"not found, so no {name} transport; on Debian, install {fabric.package}"
            found = f"found (for the {name} transport)" if name in tools.fabrics else absence
            print(f"{fabric.library:<11} {found}")
        print(f"tsan        {'yes' if tools.tsan_cflags else 'no'} (for mpicc -fsanitize=thread)")
        print("now run     ninja" + ("" if ninja_file.parent == Path() else f" -f {ninja_file}"))


if __name__ == "__main__":
    main()
