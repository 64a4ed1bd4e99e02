"""The compiler, its flags, and the libraries that the machine has."""

import argparse
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass

LANGUAGE = ["-std=c23", "-D_GNU_SOURCE", "-pthread", "-g", "-Wall", "-Wextra"]

# Compiles where the compiler is recent enough.
COMPILER_PROBE = """
#if defined __clang__ ? __clang_major__ < 22 : __GNUC__ < 16
#error
#endif
"""

CODE_GENERATION = [
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-plt",
    "-fno-semantic-interposition",
    "-ftls-model=initial-exec",
    "-fno-tree-slp-vectorize",  # a wide load stalls on the narrow stores of a caller's arguments
    "-ffp-contract=off",  # a reduction gives the same bits whichever instructions it runs on
]

SANITIZERS = {
    "address": ["-fsanitize=address,undefined", "-fno-sanitize-recover=undefined"],
    "thread": ["-fsanitize=thread"],
}

# For the library that checks users' programs.
TSAN_LIBRARY = ["-O1", "-fno-omit-frame-pointer", "-fsanitize=thread", "-DWEFT_WATCH_BUFFERS"]

# pkg-config's name for each library, and the Debian package that has it.
REQUIRED = {
    "hwloc": "libhwloc-dev",
    "liburcu-bp": "liburcu-dev",
    "liburcu-cds": "liburcu-dev",
    "ck": "libck-dev",
}


@dataclass(frozen=True)
class Fabric:
    """A transport that needs a library's header to build. The library is loaded at run time."""

    library: str
    package: str  # Debian's
    probe: str  # compiles where the header is new enough


FABRICS = {
    "verbs": Fabric(
        "rdma-core", "libibverbs-dev", "#include <infiniband/verbs.h>\nstruct ibv_gid_entry e[1];"
    ),
    "ofi": Fabric("libfabric", "libfabric-dev", "#include <rdma/fabric.h>\nstruct fi_context2 c;"),
    "psm2": Fabric(
        "libpsm2",
        "libpsm2-dev (x86-64 only)",
        "#ifdef __x86_64__\n#include <psm2.h>\n#endif\npsm2_info_query_arg_t a;",
    ),
}


class MissingError(Exception):
    """The machine lacks something that the build needs."""


@dataclass(frozen=True)
class Toolchain:
    cc: list[str]
    cxx: list[str]
    description: str
    is_clang: bool
    cflags: list[str]
    ldflags: list[str]
    libraries: list[str]
    sanitizer_flags: list[str]
    tsan_cflags: list[str]  # empty if there is to be no library for mpicc -fsanitize=thread
    tsan_ldflags: list[str]
    required: dict[str, str]  # the version of each library
    fabrics: list[str]  # those of FABRICS that can be built


def output_of(command: list[str], source: str = "") -> str | None:
    """What the command prints, or None if it fails."""
    try:
        result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    except OSError:
        return None
    return result.stdout if result.returncode == 0 else None


def sibling_cxx(cc: list[str]) -> list[str]:
    names = {"gcc": "g++", "clang": "clang++", "cc": "c++"}
    pattern = r"\b(gcc|clang|cc)(?=(-[\d.]+)?$)"
    return [re.sub(pattern, lambda match: names[str(match[1])], word) for word in cc]


def ask_about_library(pkg_config: str, question: str, name: str) -> str:
    answer = output_of([pkg_config, question, name])
    if answer is None:
        package = REQUIRED[name]
        raise MissingError(f"{pkg_config} does not find {name}; on Debian, install {package}")
    return answer.strip()


def library_flags(pkg_config: str, kind: str) -> list[str]:
    answers = " ".join(ask_about_library(pkg_config, kind, name) for name in REQUIRED)
    return list(dict.fromkeys(shlex.split(answers)))


def can_build(compiler: list[str]) -> bool:
    command = [*compiler, "-xc", "-", "-o", "/dev/null"]
    return output_of(command, "int main(void) { return 0; }") is not None


def compiles(compiler: list[str], source: str) -> bool:
    return output_of([*compiler, "-fsyntax-only", "-xc", "-"], source) is not None


def link_time_flags(compiler: list[str], is_clang: bool) -> tuple[list[str], list[str]]:
    """Compiler and linker flags for link-time optimisation; none if the linker cannot do it."""
    lto = ["-flto"] if is_clang else ["-flto=auto"]
    linkers: list[list[str]] = [[], ["-fuse-ld=lld"]]
    for linker in linkers:
        if can_build([*compiler, *lto, *linker]):
            return lto, linker
    return [], []


def find(options: argparse.Namespace) -> Toolchain:
    cc = shlex.split(options.cc)
    version = output_of([*cc, "--version"])
    target = output_of([*cc, "-dumpmachine"])
    if not version or not target:
        raise MissingError(f"cannot run the C compiler '{options.cc}'; name gcc or clang with --cc")
    if not compiles(cc, COMPILER_PROBE):
        raise MissingError(
            f"'{options.cc}' is {version.splitlines()[0]}, but Weft needs GCC 16 or clang 22, "
            "or later; name one with --cc or $CC"
        )
    target = target.strip()
    pkg_config = options.pkg_config or shutil.which(f"{target}-pkg-config") or "pkg-config"
    if not shutil.which(pkg_config):
        raise MissingError(f"cannot run '{pkg_config}'; on Debian, install pkg-config")

    user_flags = shlex.split(options.cflags)
    sanitizer_flags = SANITIZERS.get(options.sanitize, [])
    as_asked = [*cc, *sanitizer_flags, *user_flags, *shlex.split(options.ldflags)]
    if not can_build(as_asked):
        raise MissingError(f"cannot build a program with '{shlex.join(as_asked)}'")
    if options.sanitize:
        tuning = ["-O1", "-fno-omit-frame-pointer", "-DWEFT_JITTER", *sanitizer_flags]
        linker: list[str] = []
    else:
        lto, linker = link_time_flags(cc + user_flags, "clang" in version)
        tuning = ["-O3", *lto]
        linker += ["-Wl,-z,defs"]
    includes = [flag for flag in library_flags(pkg_config, "--cflags") if flag.startswith("-I")]
    with_tsan = (
        options.tsan_library == "auto"
        and not options.sanitize
        and compiles([*cc, *TSAN_LIBRARY, *user_flags], "#include <sanitizer/tsan_interface.h>")
    )

    return Toolchain(
        cc=cc,
        cxx=shlex.split(options.cxx) if options.cxx else sibling_cxx(cc),
        is_clang="clang" in version,
        description=f"{version.splitlines()[0]}, for {target}",
        cflags=LANGUAGE + CODE_GENERATION + tuning + includes + user_flags,
        ldflags=["-Wl,--as-needed", *linker, *shlex.split(options.ldflags)],
        libraries=[*library_flags(pkg_config, "--libs"), "-lm", "-ldl"],
        sanitizer_flags=sanitizer_flags,
        tsan_cflags=LANGUAGE + CODE_GENERATION + TSAN_LIBRARY + includes + user_flags
        if with_tsan
        else [],
        tsan_ldflags=["-Wl,--as-needed", *shlex.split(options.ldflags)],
        required={name: ask_about_library(pkg_config, "--modversion", name) for name in REQUIRED},
        fabrics=[name for name, each in FABRICS.items() if compiles(cc + user_flags, each.probe)],
    )
