#!/usr/bin/env python3
"""Run the formatters and linters on the files that git knows, or on those under the paths given."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHELL_SCRIPTS = ("weft", ".ci/run")

Command = list[str]


def findings(command: Command) -> list[str]:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return [f"{command[0]} is not installed\n"]
    if result.returncode == 0:
        return []
    text = re.sub(r"(?m)^\d+ (warning|error).* generated\.\n", "", result.stdout + result.stderr)
    # One piece for each diagnostic, since a header's come again with each file that includes it.
    pieces = re.split(r"(?m)^(?=\S+: error: )", text)
    return list(filter(None, pieces)) or [f"{command[0]}: exit status {result.returncode}\n"]


def plan(files: list[str], fix: bool) -> dict[str, list[Command]]:
    """The commands of each check."""

    def on(command: str, chosen: list[str]) -> list[Command]:
        return [[*command.split(), *chosen]] if chosen else []

    c = [name for name in files if name.endswith((".c", ".h", ".cpp"))]
    python = [name for name in files if name.endswith(".py")]
    typed = [name for name in python if not Path(name).match("tests/*/*.py")]
    shell = [name for name in files if name.endswith(".sh") or name in SHELL_SCRIPTS]
    tidy = ["clang-tidy-22", "--quiet", "-p=."]
    return {
        "clang-format": on("clang-format-22 " + ("-i" if fix else "--dry-run --Werror"), c),
        "ruff check": on("ruff check --fix" if fix else "ruff check", python),
        "ruff format": on("ruff format" if fix else "ruff format --diff", python),
        "mypy": on("mypy", typed),
        "shellcheck": on("shellcheck", shell),
        "layers": on("scripts/layers.py", [name for name in c if name.startswith("src/")]),
        "clang-tidy": [[*tidy, name] for name in c if name[-2:] == ".c"],
    }


def files_under(paths: list[str]) -> list[str]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = subprocess.check_output([*listing, *paths], text=True).split("\0")
    return [name for name in names if Path(name).is_file()]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="files or folders, from the top of the tree")
    parser.add_argument("--fix", action="store_true", help="let the formatters rewrite the files")
    parser.add_argument("--jobs", "-j", type=int, default=len(os.sched_getaffinity(0)))
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    os.chdir(ROOT)
    if unknown := [path for path in options.paths if not files_under([path])]:
        sys.exit(f"lint.py: git knows no file under {', '.join(unknown)}")
    checks = plan(files_under(options.paths), options.fix)
    failed = skipped = 0
    with ThreadPoolExecutor(max(options.jobs, 1)) as pool:
        for name, commands in checks.items():
            found = dict.fromkeys(text for texts in pool.map(findings, commands) for text in texts)
            verdict = "FAIL" if found else "pass" if commands else "skip"
            print(f"{verdict} {name}\n{''.join(found)}", end="", flush=True)
            failed += bool(found)
            skipped += not commands
    print(f"{len(checks) - failed - skipped} passed, {failed} failed, {skipped} skipped")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
