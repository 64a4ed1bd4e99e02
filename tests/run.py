#!/usr/bin/env python3
"""Build and run the tests. docs/testing.md says how to write one."""

import argparse
import contextlib
import itertools
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
INTERPRETERS = {".sh": "bash", ".py": sys.executable}
SAME_FOR_EVERY_BUILD = {"models", "portability"}  # suites that only the usual build runs
SKIP_STATUS = 77
USUAL_LIMIT_S = 60
SLOW_FORM_FACTOR = 10
SHOWN_LINES = 40
PROGRESS_MODES = [f"WEFT_PROGRESS={mode}" for mode in ("cooperative", "dedicated", "manual")]

# These replace the caller's, so that no suppression applies, and a report ends the run at once.
SANITIZER_OPTIONS = {
    "TSAN_OPTIONS": "halt_on_error=1",
    "ASAN_OPTIONS": "detect_leaks=1:detect_stack_use_after_return=1",
    "LSAN_OPTIONS": "",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@dataclass(frozen=True)
class Run:
    name: str
    command: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    limit_s: float = USUAL_LIMIT_S
    defect: str = ""  # why it cannot start


@dataclass(frozen=True)
class Result:
    verdict: str
    output: str
    seconds: float = 0.0


class Build:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        home = ROOT if self.folder == ROOT / "build" else self.folder
        self.ninja_file = home / "build.ninja"

    def target(self, source: Path) -> str:
        inside = self.folder.is_relative_to(ROOT)
        folder = self.folder.relative_to(ROOT) if inside else self.folder
        return str(folder / source.relative_to(ROOT).with_suffix(""))

    def make(self, targets: list[str]) -> str:
        """What went wrong, if anything."""
        command = ["ninja", "-f", os.path.relpath(self.ninja_file, ROOT), "-k", "0", *targets]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        return result.stdout + result.stderr if result.returncode else ""

    def is_instrumented(self) -> bool:
        flags = subprocess.check_output([self.folder / "bin/mpicc", "-showme:compile"], text=True)
        return "-fsanitize" in flags


def name_of(source: Path) -> str:
    return str(source.relative_to(TESTS).with_suffix(""))


def find_tests(patterns: list[str]) -> list[Path]:
    return [
        path
        for path in sorted(TESTS.glob("*/*"))
        if path.suffix in {".c", *INTERPRETERS} and path.parent.name != "support"
        if not patterns or any(re.search(pattern, name_of(path)) for pattern in patterns)
    ]


def read_header(source: Path) -> dict[str, str]:
    pattern = r"^(?:/\*|#) (ranks|also with|time limit): (.*?)(?: \*/)?$"
    return dict(re.findall(pattern, source.read_text(), re.MULTILINE))


def in_every_mode(groups: list[list[str]], full: bool) -> list[list[str]]:
    """Each group in each progress mode; in the short form, each group and each mode once."""
    own = [group for group in groups if any(word.startswith("WEFT_PROGRESS=") for word in group)]
    rest = [group for group in groups if group not in own]
    pairs = list(itertools.product(rest, PROGRESS_MODES))
    if not full:
        turns = zip(itertools.cycle(rest), itertools.cycle(PROGRESS_MODES))
        pairs = list(itertools.islice(turns, max(len(rest), len(PROGRESS_MODES))))
    dealt = [[*group, mode] for group, mode in pairs]
    return dealt + [group for group in own if group not in dealt]


def plan(source: Path, build: Build, build_errors: str, options: argparse.Namespace) -> list[Run]:
    """One run for each number of ranks and each group of settings."""
    name, header = name_of(source), read_header(source)
    if source.suffix in INTERPRETERS:
        commands = {name: [INTERPRETERS[source.suffix], str(source)]}
    elif build_errors:
        return [Run(name, defect=build_errors)]
    else:
        mpiexec, program = str(build.folder / "bin/mpiexec"), str(ROOT / build.target(source))
        counts = header.get("ranks", "").split()
        commands = {f"{name} -n {count}": [mpiexec, "-n", count, program] for count in counts}
    if not commands:
        return [Run(name, defect="it has no line such as /* ranks: 2 */")]

    variants = filter(None, header.get("also with", "").split(";"))
    groups = [text.split() for text in ["", *variants]]
    if options.all_modes and source.suffix == ".c":
        groups = in_every_mode(groups, options.full)
    return [
        Run(
            " ".join([label, *group]),
            command,
            dict(word.split("=", 1) for word in group),
            float(header.get("time limit", USUAL_LIMIT_S)),
        )
        for label, command in commands.items()
        for group in groups
    ]


def execute(run: Run, environment: dict[str, str], patience: float) -> Result:
    if run.defect:
        return Result("FAIL", run.defect)
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="weft-test-") as folder,
        tempfile.TemporaryFile() as log,
    ):
        process = subprocess.Popen(
            run.command,
            cwd=folder,
            env=environment | run.settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = process.wait(run.limit_s * patience)
            ending = f"exit status {status}"
        except subprocess.TimeoutExpired:
            status, ending = None, f"not finished after {run.limit_s * patience:g} s"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        output = log.read().decode(errors="replace")
    verdict = "pass" if status == 0 else "skip" if status == SKIP_STATUS else "FAIL"
    return Result(verdict, output + (ending if verdict == "FAIL" else ""), time.monotonic() - began)


def show(run: Run, result: Result, verbose: bool) -> None:
    print(f"{result.verdict} {result.seconds:6.2f} s  {run.name}")
    lines = result.output.splitlines()
    if not verbose and len(lines) > 2 * SHOWN_LINES:
        lines = [*lines[:SHOWN_LINES], "...", *lines[-SHOWN_LINES:]]
    if verbose or result.verdict != "pass":
        print("".join(f"    {line}\n" for line in lines), end="")
    sys.stdout.flush()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="only names that match one")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build to test")
    parser.add_argument("--full", action="store_true", help="run the tests at full size")
    parser.add_argument("--all-modes", action="store_true", help="run in each progress mode")
    parser.add_argument("--stop", action="store_true", help="start nothing after a failure")
    parser.add_argument("--jobs", "-j", type=int, default=1, help="how many to run at once")
    parser.add_argument("--verbose", "-v", action="store_true", help="show all output")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    build = Build(options.build)
    sources = find_tests(options.patterns)
    if build.folder != ROOT / "build" and not options.patterns:
        sources = [source for source in sources if source.parent.name not in SAME_FOR_EVERY_BUILD]
    if not sources:
        sys.exit("run.py: no test has such a name")
    if not build.ninja_file.exists():
        sys.exit(f"run.py: {options.build} is not configured; run ./configure.py")
    has_scripts = any(source.suffix in INTERPRETERS for source in sources)
    if errors := build.make(["all" if has_scripts else "essentials"]):
        print(f"{errors}0 passed, 1 failed, 0 skipped")
        sys.exit(1)

    targets = {source: build.target(source) for source in sources if source.suffix == ".c"}
    some_broken = build.make(list(targets.values()))
    runs = []
    for source in sources:
        errors = build.make([targets[source]]) if some_broken and source in targets else ""
        runs += plan(source, build, errors, options)

    forms = {"TEST_FULL": options.full, "TEST_INSTRUMENTED": build.is_instrumented()}
    environment = {
        **os.environ,
        **SANITIZER_OPTIONS,
        **{name: "1" for name, applies in forms.items() if applies},
        "TEST_BUILD": str(build.folder),
        "PYTHONPATH": str(TESTS / "support"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    patience = SLOW_FORM_FACTOR if any(forms.values()) else 1

    verdicts: Counter[str] = Counter()
    failed = threading.Event()

    def attempt(run: Run) -> Result:
        if options.stop and failed.is_set():
            return Result("skip", "")
        result = execute(run, environment, patience)
        if result.verdict == "FAIL":
            failed.set()
        return result

    with ThreadPoolExecutor(max(options.jobs, 1)) as pool:
        for run, result in zip(runs, pool.map(attempt, runs), strict=True):
            show(run, result, options.verbose)
            verdicts[result.verdict] += 1
    print(f"{verdicts['pass']} passed, {verdicts['FAIL']} failed, {verdicts['skip']} skipped")
    sys.exit(1 if verdicts["FAIL"] else 0)


if __name__ == "__main__":
    main()
