"""What the test scripts share: running the build's tools, and judging what they did."""

import atexit
import contextlib
import functools
import os
import re
import signal
import subprocess
import sys
import unittest
from dataclasses import dataclass
from pathlib import Path

from guest import Guest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD"])
MPICC, MPICXX, MPIEXEC, WEFT_INFO = (
    BUILD / "bin" / name for name in ("mpicc", "mpicxx", "mpiexec", "weft-info")
)
FULL = "TEST_FULL" in os.environ
INSTRUMENTED = "TEST_INSTRUMENTED" in os.environ
CLANG = "clang-22"
LANGUAGE = "-std=c23", "-D_GNU_SOURCE"
SKIP = 77  # the exit status of a test that cannot run

Word = str | Path | int


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def sorted_lines(self) -> list[str]:
        return sorted(self.out.splitlines())

    @property
    def counts(self) -> list[dict[str, int]]:
        """What each rank's fabrics counted, under WEFT_VERBOSE."""
        ranks: dict[int, dict[str, int]] = {}
        for rank, text in re.findall(r"^weft: rank (\d+) counted (.*)", self.err, re.MULTILINE):
            pairs = re.findall(r"(\d+) ([a-z ]+)", text)
            ranks.setdefault(int(rank), {}).update({name: int(count) for count, name in pairs})
        return [ranks[rank] for rank in sorted(ranks)]

    def succeeds(self) -> "Outcome":
        """And has no complaint."""
        assert (self.status, self.err) == (0, ""), self
        return self

    def fails(self, status: int, complaint: str) -> "Outcome":
        """With exactly one line on stderr that matches `complaint`."""
        matches = [line for line in self.err.splitlines() if re.search(complaint, line)]
        assert (self.status, len(matches)) == (status, 1), f"wanted {status}, {complaint!r}: {self}"
        return self


def environment(**variables: str) -> dict[str, str]:
    """This process's own, without the settings of whoever runs the tests."""
    return {name: text for name, text in os.environ.items() if name[:5] != "WEFT_"} | variables


def run(*command: Word, stdin: str = "", **variables: str) -> Outcome:
    result = subprocess.run(
        list(map(str, command)),
        env=environment(**variables),
        input=stdin,
        capture_output=True,
        text=True,
        check=False,
    )
    return Outcome(result.returncode, result.stdout, result.stderr)


def mpiexec(*arguments: Word, stdin: str = "", **variables: str) -> Outcome:
    return run(MPIEXEC, *arguments, stdin=stdin, **variables)


@functools.cache
def the_guest() -> Guest:
    guest = Guest(Path.cwd())
    atexit.register(guest.close)
    return guest


def in_guest(*command: Word, faults: str = "", limit_s: float = 300, **variables: str) -> Outcome:
    """As `run`, but in the guest with verbs devices, which boots once for the whole script."""
    passed = re.compile(r"TEST_.*|.*SAN_OPTIONS")
    inherited = {name: text for name, text in os.environ.items() if passed.fullmatch(name)}
    ending = the_guest().run(list(map(str, command)), inherited | variables, limit_s, faults)
    return Outcome(ending.status, ending.out, ending.err)


@functools.cache
def program(source: str) -> Path:
    """Compiles a source, named from the top of the tree, into the current folder."""
    output = Path(Path(source).stem).resolve()
    run(MPICC, *LANGUAGE, f"-I{ROOT}/tests", ROOT / source, "-o", output, "-lm").succeeds()
    return output


class Job:
    """An mpiexec in the background. On leaving `with`, all that it started is dead."""

    def __init__(self, *arguments: Word) -> None:
        self.mark = f"{os.getpid()}-{id(self)}"
        self.process = subprocess.Popen(
            [MPIEXEC, *map(str, arguments)],
            env=environment(TEST_JOB=self.mark),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        self.process.__exit__(None, None, None)

    def read_lines(self, count: int) -> list[str]:
        assert self.process.stdout
        return [self.process.stdout.readline().rstrip() for _ in range(count)]

    def finish(self, within_s: float | None = None) -> Outcome:
        out, err = self.process.communicate(timeout=within_s)
        return Outcome(self.process.returncode, out, err)

    def processes(self) -> list[int]:
        """Those still alive of mpiexec and all that descend from it, however detached."""
        found = []
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"TEST_JOB={self.mark}\0".encode() in (path / "environ").read_bytes():
                    found.append(int(path.name))
        return found


def skip_without(fabric: str) -> None:
    ninja_file = (ROOT if BUILD == ROOT / "build" else BUILD) / "build.ninja"
    if f"-DWEFT_HAS_{fabric.upper()}" not in ninja_file.read_text():
        print(f"this build has no {fabric} transport")
        sys.exit(SKIP)


def main() -> None:
    """Runs the calling script's functions whose names start with test_."""
    members = vars(sys.modules["__main__"]).items()
    cases = [unittest.FunctionTestCase(body) for name, body in members if name.startswith("test_")]
    result = unittest.TextTestRunner().run(unittest.TestSuite(cases))
    sys.exit(0 if cases and result.wasSuccessful() else 1)
