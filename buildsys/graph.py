"""What is built from what. Paths start at the top of the tree, where ninja runs."""

import json
import shlex
import sys
from pathlib import Path

from buildsys.ninja import Writer, shell
from buildsys.toolchain import FABRICS, LANGUAGE, Toolchain

VERSION = "0.1.0"
SONAME = "libmpi_abi.so.1"

SOURCES = Path("src")
TESTS = Path("tests")
TOOLS = SOURCES / "tools"
TSAN_OPENMP = TOOLS / "tsan_openmp.c"

COMPILE = "-MMD -MF $out.d -c $in -o $out"
TRACKED = {"depfile": "$out.d", "deps": "gcc"}

# Folders of ordinary MPI programs, one to a file. The target all-FOLDER builds them.
PROGRAM_FOLDERS = {"tests": "*/*.c", "examples": "*.c", "bench": "*.c"}

# These tests are no MPI programs. They link layers below the engine, and call them directly.
BELOW_ENGINE = ("transports", "cm_udcm", "layout", "launch", "util")
INTERNAL_TESTS = {
    "tests/tsan/*.c": BELOW_ENGINE,
    "tests/*/unit_*.c": BELOW_ENGINE,
    "tests/conformance/*.c": BELOW_ENGINE,
    "tests/cm/*.c": ("cm_udcm", "util"),
}
FURTHER_SOURCES = {TESTS / "conformance/example.c": [Path("examples/fabric/unix_sockets.c")]}


class Graph:
    def __init__(self, folder: Path, tools: Toolchain) -> None:
        self.folder = folder
        self.tools = tools
        self.ninja = Writer()
        self.compile_commands: list[dict[str, object]] = []
        self.exports = folder / "gen/api/exports.map"
        self.preprocessor_flags = [
            f'-DWEFT_VERSION="{VERSION}"',
            *(f"-DWEFT_HAS_{name.upper()}" for name in tools.fabrics),
            f"-I{SOURCES}",
            f"-I{folder}/include",
            f"-I{folder}/gen",
        ]
        self.cflags = tools.cflags + self.preprocessor_flags

    def find(self, top: Path, pattern: str) -> list[Path]:
        """The sources that match, of those that this machine can compile."""
        missing = set(FABRICS) - set(self.tools.fabrics)
        left_out = {home / name for name in missing for home in (SOURCES / "transports", TESTS)}
        return [path for path in sorted(top.glob(pattern)) if left_out.isdisjoint(path.parents)]

    def sources_of(self, layers: tuple[str, ...]) -> list[Path]:
        return sorted(path for layer in layers for path in self.find(SOURCES / layer, "**/*.c"))

    def add_rules(self) -> None:
        ninja = self.ninja
        ninja.variable("builddir", shell([self.folder]))
        ninja.variable("python", shell([sys.executable]))
        ninja.variable("cc", shell(self.tools.cc + self.cflags))
        link = f"$cc {shell(self.tools.ldflags)} $flags $in -o $out {shell(self.tools.libraries)}"
        ninja.rule("compile", f"$cc {COMPILE}", **TRACKED)
        ninja.rule("link", link)
        ninja.rule("mpicc", "$builddir/bin/mpicc $flags -MMD -MF $out.d $in -o $out -lm", **TRACKED)
        ninja.rule("symlink", "ln -sf $target $out")
        ninja.rule("fill", "$python buildsys/fill.py $in $out $values")

    def add_generated(self) -> list[Path]:
        """Declares the target `headers`, and returns the generated sources of the library."""
        headers = [self.folder / "include/mpi.h", self.folder / "gen/api/api.h"]
        sources = [self.folder / "gen/api/bindings.c"]
        outputs = [*headers, *sources, self.exports, self.folder / "docs/unsupported.md"]
        tables = SOURCES / "api/tables"
        inputs = [*Path("scripts/bindings").glob("*.py"), *Path("include/abi").glob("*.tsv")]
        inputs += [tables, *tables.glob("*.tsv")]
        self.ninja.rule("bindings", "$python -m scripts.bindings $builddir", restat="1")
        self.ninja.build(outputs, "bindings", implicit=sorted(inputs))
        self.ninja.build(["headers"], "phony", headers)
        return sources

    def link_library(self, place: str, rule: str, objects: list[Path]) -> list[Path]:
        # Threads that outlive a dlclose still run the library's thread-exit handlers.
        flags = ["-shared", f"-Wl,-soname,{SONAME}", "-Wl,-z,nodelete"]
        flags.append(f"-Wl,--version-script={self.exports}")
        library = self.folder / place / SONAME
        self.ninja.build([library], rule, objects, implicit=[self.exports], flags=shell(flags))
        return [library, self.symlink(f"{place}/libmpi_abi.so", SONAME)]

    def add_library(self, sources: list[Path]) -> list[Path]:
        products = self.link_library("lib", "link", self.objects(sources))
        for name in "weft", "mpi-c":
            products.append(self.fill("weft.pc.in", f"lib/pkgconfig/{name}.pc"))
        return products

    def add_tsan_library(self, sources: list[Path]) -> list[Path]:
        """What mpicc -fsanitize=thread links. The program brings the runtime, gcc's or clang's."""
        tools = self.tools
        if not tools.tsan_cflags:
            return []
        compiler = shell(tools.cc + tools.tsan_cflags + self.preprocessor_flags)
        self.ninja.rule("compile_tsan", f"{compiler} {COMPILE}", **TRACKED)
        linker = shell([*tools.cc, "-pthread", *tools.tsan_ldflags])
        self.ninja.rule("link_tsan", f"{linker} $flags $in -o $out {shell(tools.libraries)}")
        objects = [self.object_of(source, "obj-tsan") for source in sources]
        openmp = self.folder / "lib/tsan/openmp.o"
        for output, source in [*zip(objects, sources, strict=True), (openmp, TSAN_OPENMP)]:
            self.ninja.build([output], "compile_tsan", [source], after=["headers"])
        self.record(TSAN_OPENMP, self.cflags)
        return [*self.link_library("lib/tsan", "link_tsan", objects), openmp]

    def add_tools(self) -> list[Path]:
        settings = [SOURCES / "util" / f"{name}.c" for name in ("fatal", "setting", "settings")]
        programs = {
            "mpiexec": (sorted((TOOLS / "mpiexec").glob("*.c")), settings),
            "weft-info": ([TOOLS / "weft_info.c"], self.sources_of(BELOW_ENGINE)),
        }
        products = []
        for name, (sources, shared) in programs.items():
            products.append(self.folder / "bin" / name)
            inputs = self.objects(sources) + [self.object_of(source) for source in shared]
            # gcc sees that weft-info joins no job, and warns of the code that would need one.
            flags = "" if self.tools.is_clang else "-Wno-stringop-overflow"
            self.ninja.build(products[-1:], "link", inputs, flags=flags)
        wrappers = {"mpicc": ("WEFT_CC", self.tools.cc), "mpicxx": ("WEFT_CXX", self.tools.cxx)}
        for name, (override, compiler) in wrappers.items():
            values = {"OVERRIDE": override, "COMPILER": " ".join(compiler)}
            products.append(self.fill("mpicc.sh", f"bin/{name}", **values))
            products.append(self.symlink(f"bin/{name}_abi", name))
        return [*products, self.symlink("bin/mpirun", "mpiexec")]

    def add_programs(self, name: str, pattern: str) -> None:
        flags = [*LANGUAGE, "-O2"]
        if name == "tests":
            flags += ["-Itests", "-Itests/support", f"-I{SOURCES}"]
        programs = []
        for source in self.find(Path(name), pattern):
            programs.append(self.folder / source.with_suffix(""))
            if any(map(source.match, INTERNAL_TESTS)):
                self.add_internal_test(source, programs[-1])
                continue
            self.record(source, [*flags, f"-I{self.folder}/include"])
            self.ninja.build(
                programs[-1:],
                "mpicc",
                [source],
                implicit=[self.folder / "bin/mpicc"],
                after=["essentials"],
                flags=shell(flags),
            )
        for source in sorted(Path(name).glob("*/programs/*.c")):  # which scripts compile
            self.record(source, [*flags, f"-I{self.folder}/include"])
        self.ninja.build([f"all-{name}"], "phony", programs)

    def add_internal_test(self, source: Path, program: Path) -> None:
        layers = INTERNAL_TESTS[next(filter(source.match, INTERNAL_TESTS))]
        inputs = self.objects([source, *FURTHER_SOURCES.get(source, [])])
        inputs += [self.object_of(path) for path in self.sources_of(layers)]
        self.ninja.build([program], "link", inputs, after=["essentials"])

    def add_regeneration(self, ninja_file: Path, command: list[str]) -> None:
        # A folder's time changes when a file is added to it or removed.
        watched = [Path("configure.py"), *sorted(Path("buildsys").glob("*.py"))]
        for top in SOURCES, *map(Path, PROGRAM_FOLDERS):
            watched += [path for path in sorted(top.glob("**/")) if path.name != "__pycache__"]
        self.ninja.rule("configure", shell(command), generator="1")
        self.ninja.build([ninja_file], "configure", implicit=watched)
        self.ninja.build(watched, "phony")

    def object_of(self, source: Path, place: str = "obj") -> Path:
        inside = source.relative_to(self.folder) if source.is_relative_to(self.folder) else source
        return self.folder / place / inside.with_suffix(".o")

    def objects(self, sources: list[Path]) -> list[Path]:
        for source in sources:
            self.record(source, self.cflags)
            self.ninja.build([self.object_of(source)], "compile", [source], after=["headers"])
        return [self.object_of(source) for source in sources]

    def record(self, source: Path, flags: list[str]) -> None:
        arguments = [*self.tools.cc, *flags, "-c", str(source)]
        self.compile_commands.append(
            {"directory": str(Path.cwd()), "file": str(source), "arguments": arguments}
        )

    def symlink(self, name: str, target: str) -> Path:
        link = self.folder / name
        self.ninja.build([link], "symlink", after=[link.with_name(target)], target=target)
        return link

    def fill(self, template: str, name: str, **values: str) -> Path:
        values |= {"VERSION": VERSION, "SANITIZE": shlex.join(self.tools.sanitizer_flags)}
        self.ninja.build(
            [self.folder / name],
            "fill",
            [TOOLS / template],
            implicit=["buildsys/fill.py"],
            values=shell(f"{key}={value}" for key, value in values.items()),
        )
        return self.folder / name


def write(folder: Path, tools: Toolchain, repeat: list[str]) -> Path:
    """Writes the ninja file for a build in `folder`, and returns its path."""
    graph = Graph(folder, tools)
    graph.add_rules()
    sources = [path for path in graph.find(SOURCES, "**/*.c") if not path.is_relative_to(TOOLS)]
    sources += graph.add_generated()
    products = graph.add_library(sources) + graph.add_tools()
    graph.ninja.build(["essentials"], "phony", ["headers", *products])
    graph.ninja.build(["all"], "phony", ["essentials", *graph.add_tsan_library(sources)])
    for name, pattern in PROGRAM_FOLDERS.items():
        graph.add_programs(name, pattern)

    # The usual build is described at the top of the tree, where ninja and editors look for it.
    home = Path() if folder == Path("build") else folder
    graph.add_regeneration(home / "build.ninja", repeat)
    graph.ninja.default(["all"])
    home.mkdir(parents=True, exist_ok=True)
    (home / "compile_commands.json").write_text(json.dumps(graph.compile_commands, indent=1))
    (home / "build.ninja").write_text(graph.ninja.text())
    return home / "build.ninja"
