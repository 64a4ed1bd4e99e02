#!/usr/bin/env python3
"""Run the formatters and linters on the files that git knows, or on those under the paths given."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SHELL_SCRIPTS = ("weft", ".ci/run")


def complaints(command: list[str]) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return f"{command[0]} is not installed\n"
    if result.returncode == 0:
        return ""
    return result.stdout + result.stderr or f"{command[0]}: exit status {result.returncode}\n"


def plan(files: list[str]) -> dict[str, list[list[str]]]:
    """The commands of each check."""

    def on(command: str, chosen: list[str]) -> list[list[str]]:
        return [[*command.split(), *chosen]] if chosen else []

    c = [name for name in files if name.endswith((".c", ".h"))]
    python = [name for name in files if name.endswith(".py")]
    typed = [name for name in python if not Path(name).match("tests/*/*.py")]
    shell = [name for name in files if name.endswith(".sh") or name in SHELL_SCRIPTS]
    compiled = {entry["file"] for entry in json.loads(Path("compile_commands.json").read_text())}
    return {
        "clang-format": on("clang-format --dry-run --Werror", c),
        "ruff check": on("ruff check", python),
        "ruff format": on("ruff format --diff", python),
        "mypy": on("mypy --strict", typed),
        "shellcheck": on("shellcheck", shell),
        "clang-tidy": [
            ["clang-tidy", "--quiet", "-p", ".", name] for name in c if name in compiled
        ],
    }


def main() -> None:
    os.chdir(Path(__file__).resolve().parent.parent)
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = subprocess.check_output([*listing, *sys.argv[1:]], text=True).split("\0")
    checks = plan([name for name in names if Path(name).is_file()])
    failed = skipped = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, commands in checks.items():
            found = "".join(pool.map(complaints, commands))
            verdict = "FAIL" if found else "pass" if commands else "skip"
            print(f"{verdict} {name}\n{found}", end="", flush=True)
            failed += bool(found)
            skipped += not commands
    print(f"{len(checks) - failed - skipped} passed, {failed} failed, {skipped} skipped")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
