#!/usr/bin/env python3
# time limit: 600
"""Checks each model here with spin: it must hold, and fail without any one of its rules.

By hand, `protocols.py MODEL...` checks only those, and `protocols.py MODEL --without RULE` prints
the interleaving that the rule prevents.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

MODELS = Path(__file__).resolve().parent
FULL = "TEST_FULL" in os.environ
MEMORY_MIB = 8192 if FULL else 2048

# See parts/rules.pml.
NO_RULE, CHOSEN_RULE = "removed_rule = 0;", 'removed_rule = atoi(getenv("REMOVED_RULE"));'


@dataclass(frozen=True)
class Search:
    states: int
    violation: str | None


def output_of(command, folder, **variables):
    result = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


class Verifier:
    def __init__(self, model, folder):
        self.folder = folder
        # The verifier writes its trail beside the model.
        shutil.copytree(MODELS, folder, dirs_exist_ok=True)
        source = f"{model}.pml"
        text = Path(folder, source).read_text()
        self.rules = re.findall(r"^ \*   (\w+): ", text, re.MULTILINE)
        assert self.rules, f"{model} names no rule"
        names = [f"-D{rule}={number}" for number, rule in enumerate(self.rules, 1)]
        output_of(["spin", *names, *["-DFULL"] * FULL, "-a", source], folder)
        program = Path(folder, "pan.c")
        program.write_text(program.read_text().replace(NO_RULE, CHOSEN_RULE))
        options = ["-DSAFETY", "-DNOFAIR", f"-DMEMLIM={MEMORY_MIB}", *["-DCOLLAPSE"] * FULL]
        output_of(["cc", "-O1", "-w", *options, "pan.c", "-o", "pan"], folder)

    def run(self, without, *options):
        number = self.rules.index(without) + 1 if without else 0
        return output_of(["./pan", *options], self.folder, REMOVED_RULE=str(number))

    def search(self, without=None):
        report = self.run(without, "-n", "-m100000", "-w26" if FULL else "-w22")
        violation = re.search(r"^pan:1: (assertion violated|invalid end state)", report, re.M)
        # Running out of depth or memory, or a slip in the model, is neither proof nor refutation.
        exhaustive = "errors: 0" in report and not re.search("not completed|too small", report)
        assert (violation or exhaustive) and "invalid array index" not in report, report
        states = re.search(r"(\S+) states, stored", report)
        return Search(int(float(states[1])), violation and violation[1])

    def trail(self, without=None):
        return self.run(without, "-r")


def check(model):
    """Whether all is well, and a report."""
    with tempfile.TemporaryDirectory() as folder:
        verifier = Verifier(model, folder)
        whole = verifier.search()
        if whole.violation:
            return False, f"{verifier.trail()}\n{model}: FAILS: {whole.violation}"
        searches = {rule: verifier.search(rule) for rule in verifier.rules}
    lines = [f"{model}: holds in all {whole.states:,} states"] + [
        f"  without {rule}: {search.violation or 'STILL HOLDS'} after {search.states:,} states"
        for rule, search in searches.items()
    ]
    return all(search.violation for search in searches.values()), "\n".join(lines)


def explain(model, rule):
    with tempfile.TemporaryDirectory() as folder:
        verifier = Verifier(model, folder)
        if rule not in verifier.rules:
            sys.exit(f"{model} has no rule {rule}; it has {', '.join(verifier.rules)}")
        print(verifier.trail(rule) if verifier.search(rule).violation else "It still holds.")


def main():
    known = sorted(path.stem for path in MODELS.glob("*.pml"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(known))
    parser.add_argument("--without", metavar="RULE")
    options = parser.parse_args()
    if unknown := set(options.models) - set(known):
        parser.error(f"no model {', '.join(unknown)}; there are {', '.join(known)}")
    if options.without:
        if len(options.models) != 1:
            parser.error("--without needs one model")
        explain(options.models[0], options.without)
        return
    verdicts = []
    with ThreadPoolExecutor(2) as pool:
        for good, report in pool.map(check, options.models or known):
            print(report, flush=True)
            verdicts.append(good)
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
