"""The syntax of a ninja file."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

Paths = Iterable[Path | str]


def shell(words: Iterable[Path | str]) -> str:
    """The words as part of a command, safe from both ninja and the shell."""
    return shlex.join(map(str, words)).replace("$", "$$")


def escape(paths: Paths) -> list[str]:
    return [re.sub(r"([$ :])", r"$\1", str(path)) for path in paths]


class Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def variable(self, name: str, value: str) -> None:
        self.lines.append(f"{name} = {value}")

    def rule(self, name: str, command: str, **variables: str) -> None:
        self._block(f"rule {name}", {"command": command, "description": f"{name} $out"} | variables)

    def build(
        self,
        outputs: Paths,
        rule: str,
        inputs: Paths = (),
        *,
        implicit: Paths = (),
        after: Paths = (),
        **variables: str,
    ) -> None:
        words = [rule, *escape(inputs)]
        for mark, paths in ("|", escape(implicit)), ("||", escape(after)):
            words += [mark, *paths] if paths else []
        self._block(f"build {' '.join(escape(outputs))}: {' '.join(words)}", variables)

    def default(self, targets: Paths) -> None:
        self.lines.append(f"default {' '.join(escape(targets))}")

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def _block(self, head: str, variables: dict[str, str]) -> None:
        self.lines += [head, *(f"  {name} = {value}" for name, value in variables.items())]
