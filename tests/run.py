#!/usr/bin/env python3
"""Build and run the tests. docs/testing.md says how to write one."""

import argparse
import contextlib
import functools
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

from support.guest import TIMED_OUT, Guest, GuestError, why_unavailable

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
INTERPRETERS = {".sh": "bash", ".py": sys.executable}
SAME_FOR_EVERY_BUILD = {"models", "portability"}  # suites that only the usual build runs
SKIP_STATUS = 77
USUAL_LIMIT_S = 60
SLOW_FORM_FACTOR = 10
VERBS_SUITE = "verbs"  # its tests always use the guest
GUEST_LIMIT_S = 300
SLOW_GUEST_FACTOR = 3
MOST_NETWORK_RANKS = {False: 4, True: 32}  # without and with --full
SHM_SETTINGS = ("WEFT_SINGLE_COPY=",)
FABRIC_SUITES = ("verbs", "ofi", "psm2")  # each needs its transport in the build
# The transports of --over, with their settings.
ON_HOST: dict[str, dict[str, str]] = {"ofi": {"WEFT_INTERFACE": "lo"}, "psm2": {}}
WITHOUT_CARD = str(TESTS / "support/psm2-nohw.sh")
SHOWN_LINES = 40
PROGRESS_MODES = [f"WEFT_PROGRESS={mode}" for mode in ("cooperative", "dedicated", "manual")]

# These replace the caller's, so that none of Weft's reports is suppressed, and each ends the run.
SANITIZER_OPTIONS = {
    "TSAN_OPTIONS": "halt_on_error=1",
    "ASAN_OPTIONS": "detect_leaks=1:detect_stack_use_after_return=1",
    "LSAN_OPTIONS": f"suppressions='{TESTS}/support/leaks.supp':print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@dataclass(frozen=True)
class Run:
    name: str
    command: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    limit_s: float = USUAL_LIMIT_S
    defect: str = ""  # why it cannot start
    excuse: str = ""  # why it is skipped
    faults: str | None = None  # in the guest, those of its network; None on the host
    is_alone: bool = False  # a guest needs every core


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

    def has(self, fabric: str) -> bool:
        return f"-DWEFT_HAS_{fabric.upper()}" in self.ninja_file.read_text()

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
    pattern = r"^(?:/\*|#) (ranks|also with|time limit|faults|guest): (.*?)(?: \*/)?$"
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


def needs_guest(source: Path, options: argparse.Namespace) -> bool:
    wanted = options.verbs or source.parent.name == VERBS_SUITE
    return wanted and read_header(source).get("guest") != "no"


@functools.cache
def why_no_psm2() -> str:
    attempt = subprocess.run([WITHOUT_CARD, "true"], capture_output=True, text=True, check=False)
    return f"PSM2 needs a mount namespace: {attempt.stderr.strip()}" if attempt.returncode else ""


def excuse_for(source: Path, build: Build, options: argparse.Namespace) -> str:
    fabrics = {source.parent.name, options.over, options.verbs and "verbs"}
    for fabric in FABRIC_SUITES:
        if fabric in fabrics and not build.has(fabric):
            return f"this build has no {fabric} transport: configure.py says what it needs"
    if "psm2" in fabrics:
        return why_no_psm2()
    return why_unavailable() if needs_guest(source, options) else ""


def network_ranks(counts: list[int], full: bool) -> list[int]:
    """Those of a general test's numbers of ranks that use the network, and are affordable."""
    counts = [count for count in counts if 1 < count <= MOST_NETWORK_RANKS[full]]
    return counts if full else counts[-1:]


def ranks_of(source: Path) -> list[int]:
    return [int(word) for word in read_header(source).get("ranks", "").split()]


def suits_network(source: Path, options: argparse.Namespace) -> bool:
    if source.parent.name == VERBS_SUITE:
        return bool(options.verbs)
    return (
        source.suffix == ".c"
        and read_header(source).get("guest") != "no"
        and bool(network_ranks(ranks_of(source), options.full))
    )


def plan(source: Path, build: Build, options: argparse.Namespace) -> list[Run]:
    """One run for each number of ranks, each group of settings, and each kind of fault."""
    name, header = name_of(source), read_header(source)
    uses_guest = needs_guest(source, options)
    is_visitor = options.over or (uses_guest and source.parent.name != VERBS_SUITE)
    faults: list[str | None] = [None]
    if source.suffix in INTERPRETERS:
        commands = {name: [INTERPRETERS[source.suffix], str(source)]}
    else:
        mpiexec, program = str(build.folder / "bin/mpiexec"), str(ROOT / build.target(source))
        counts = network_ranks(ranks_of(source), options.full) if is_visitor else ranks_of(source)
        wrapper = [WITHOUT_CARD] if options.over == "psm2" else []
        commands = {f"{name} -n {n}": [*wrapper, mpiexec, "-n", str(n), program] for n in counts}
        if uses_guest:
            kinds = map(str.strip, header.get("faults", options.faults).split(";"))
            faults = ["" if kind == "none" else kind for kind in kinds]
    if not commands:
        return [Run(name, defect="it has no line such as /* ranks: 2 */")]

    variants = filter(None, header.get("also with", "").split(";"))
    groups = [text.split() for text in ["", *variants]]
    if is_visitor:
        groups = [group for group in groups if not any(w.startswith(SHM_SETTINGS) for w in group)]
    if options.all_modes and source.suffix == ".c":
        groups = in_every_mode(groups, options.full)
    # Full sizes would take hours under emulation, unless a test was written for it.
    size = {"TEST_FULL": "1"} if options.full and not (is_visitor and uses_guest) else {}
    way = {"WEFT_TRANSPORTS": options.over, **ON_HOST[options.over]} if options.over else {}
    usual_limit_s = GUEST_LIMIT_S if uses_guest else USUAL_LIMIT_S
    return [
        Run(
            " ".join([label, *group, *filter(None, [fault])]),
            command,
            size | way | dict(word.split("=", 1) for word in group),
            float(header.get("time limit", usual_limit_s)),
            faults=fault,
            is_alone=uses_guest,
        )
        for label, command in commands.items()
        for group in groups
        for fault in faults
    ]


def judge(status: int | None, output: str, limit_s: float, began: float) -> Result:
    """`status` is None at the time limit."""
    verdict = "pass" if status == 0 else "skip" if status == SKIP_STATUS else "FAIL"
    ending = f"not finished after {limit_s:g} s" if status is None else f"exit status {status}"
    return Result(verdict, output + (ending if verdict == "FAIL" else ""), time.monotonic() - began)


def execute_in_guest(run: Run, variables: dict[str, str], limit_s: float, guest: Guest) -> Result:
    settings = {name: text for name, text in os.environ.items() if name.startswith("WEFT_")}
    settings |= variables | run.settings
    try:
        guest.boot()
        began, folder = time.monotonic(), Path(tempfile.mkdtemp(dir=guest.folder))
        ending = guest.run(run.command, settings, limit_s, run.faults or "", folder)
    except GuestError as error:
        return Result("FAIL", str(error))
    status = None if ending.status == TIMED_OUT else ending.status
    return judge(status, ending.out + ending.err, limit_s, began)


def execute(run: Run, variables: dict[str, str], limit_s: float) -> Result:
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="weft-test-") as folder,
        tempfile.TemporaryFile() as log,
    ):
        process = subprocess.Popen(
            run.command,
            cwd=folder,
            env=os.environ | variables | run.settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = process.wait(limit_s)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        output = log.read().decode(errors="replace")
    return judge(status, output, limit_s, began)


def show(run: Run, result: Result, verbose: bool) -> None:
    print(f"{result.verdict} {result.seconds:6.2f} s  {run.name}")
    lines = result.output.splitlines()
    if not verbose and len(lines) > 2 * SHOWN_LINES:
        lines = [*lines[:SHOWN_LINES], "...", *lines[-SHOWN_LINES:]]
    if verbose or result.verdict != "pass":
        print("".join(f"    {line}\n" for line in lines), end="")
    sys.stdout.flush()


def run_all(runs: list[Run], build: Build, options: argparse.Namespace) -> Counter[str]:
    """Those on the host first, and then those that use a guest, one at a time."""
    instrumented = build.is_instrumented()
    variables = {
        **SANITIZER_OPTIONS,
        **({"TEST_INSTRUMENTED": "1"} if instrumented else {}),
        "TEST_BUILD": str(build.folder),
        "PYTHONPATH": str(TESTS / "support"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    verdicts: Counter[str] = Counter()
    failed = threading.Event()

    def attempt(run: Run) -> Result:
        if run.excuse or (options.stop and failed.is_set()):
            return Result("skip", run.excuse)
        is_slow = instrumented or "TEST_FULL" in run.settings
        slowdown = SLOW_FORM_FACTOR if run.faults is None else SLOW_GUEST_FACTOR
        limit_s = run.limit_s * (slowdown if is_slow else 1)
        if run.defect:
            result = Result("FAIL", run.defect)
        elif run.faults is None:
            result = execute(run, variables, limit_s)
        else:
            result = execute_in_guest(run, variables, limit_s, guest)
        if result.verdict == "FAIL":
            failed.set()
        return result

    def report(run: Run, result: Result) -> None:
        show(run, result, options.verbose)
        verdicts[result.verdict] += 1

    on_host = [run for run in runs if not run.is_alone]
    with ThreadPoolExecutor(max(options.jobs, 1)) as pool:
        for run, result in zip(on_host, pool.map(attempt, on_host), strict=True):
            report(run, result)
    with (
        tempfile.TemporaryDirectory(prefix="weft-guest-") as folder,
        contextlib.closing(Guest(Path(folder))) as guest,
    ):
        for run in runs:
            if run.is_alone:
                report(run, attempt(run))
    return verdicts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="only names that match one")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build to test")
    parser.add_argument("--full", action="store_true", help="run the tests at full size")
    parser.add_argument("--all-modes", action="store_true", help="run in each progress mode")
    network = parser.add_mutually_exclusive_group()
    network.add_argument("--verbs", action="store_true", help="run over verbs, in the guest")
    network.add_argument("--over", choices=ON_HOST, help="run over this transport, on the host")
    parser.add_argument("--faults", default="none", help="of its network, as --faults='--loss 2'")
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
    if options.verbs or options.over:
        sources = [path for path in sources if suits_network(path, options)]
    if not sources:
        sys.exit("run.py: no test of such a name runs over a network")
    if not build.ninja_file.exists():
        sys.exit(f"run.py: {options.build} is not configured; run ./configure.py")
    has_scripts = any(source.suffix in INTERPRETERS for source in sources)
    if errors := build.make(["all" if has_scripts else "essentials"]):
        print(f"{errors}0 passed, 1 failed, 0 skipped")
        sys.exit(1)

    excuses = {source: excuse_for(source, build, options) for source in sources}
    targets = {s: build.target(s) for s in sources if s.suffix == ".c" and not excuses[s]}
    some_broken = build.make(["essentials", *targets.values()])
    runs = []
    for source in sources:
        errors = build.make([targets[source]]) if some_broken and source in targets else ""
        if errors or excuses[source]:
            runs.append(Run(name_of(source), defect=errors, excuse=excuses[source]))
        else:
            runs += plan(source, build, options)

    verdicts = run_all(runs, build, options)
    print(f"{verdicts['pass']} passed, {verdicts['FAIL']} failed, {verdicts['skip']} skipped")
    sys.exit(1 if verdicts["FAIL"] else 0)


if __name__ == "__main__":
    main()
