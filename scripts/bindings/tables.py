"""Read the tables of the ABI, and the rows that say which functions are implemented."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FLAGS = {"anytime", "collective", "large_flag", "plain", "separate"}
SETTINGS = {"at_root", "in_place", "length", "same_as"}


class TableError(Exception):
    """A mistake in a table."""


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    brackets: str = ""

    def __str__(self) -> str:
        space = "" if self.type.endswith("*") else " "
        return f"{self.type}{space}{self.name}{self.brackets}"

    @property
    def base_type(self) -> str:
        return self.type.removeprefix("const ").rstrip(" *")

    @property
    def is_array(self) -> bool:
        return bool(self.brackets)

    @property
    def is_pointer(self) -> bool:
        return self.type.endswith("*") and not self.is_array


@dataclass(frozen=True)
class Function:
    name: str
    chapter: str
    result: str
    parameters: tuple[Parameter, ...]
    variadic: bool

    def declare(self, name: str) -> str:
        parameters = [*map(str, self.parameters), *(["..."] if self.variadic else [])]
        return f"{self.result} {name}({', '.join(parameters) or 'void'})"

    def find(self, *names: str) -> Parameter | None:
        """The first of `names` that is a parameter."""
        return next((p for name in names for p in self.parameters if p.name == name), None)

    @property
    def comm(self) -> Parameter | None:
        """The communicator whose handler gets this function's errors."""
        return next((p for p in self.parameters if p.type == "MPI_Comm"), None)

    @property
    def window(self) -> Parameter | None:
        """Likewise, the window."""
        return next((p for p in self.parameters if p.type == "MPI_Win"), None)


@dataclass(frozen=True)
class Row:
    origin: str
    flags: set[str]
    settings: dict[str, str]
    rules: dict[str, str]


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", restval="", quoting=csv.QUOTE_NONE))


def read_abi(name: str) -> list[dict[str, str]]:
    return read_table(ROOT / "include" / "abi" / f"{name}.tsv")


def parse_parameter(text: str) -> Parameter:
    match = re.fullmatch(r"(.*[ *])(\w+)((?:\[\d*\])*)", text)
    if not match:
        raise TableError(f"functions.tsv: cannot parse the parameter '{text}'")
    return Parameter(match[1].strip(), match[2], match[3])


def read_functions() -> dict[str, Function]:
    functions = {}
    for line in read_abi("functions"):
        texts = line["parameters"].split(", ")
        parameters = tuple(parse_parameter(text) for text in texts if text not in ("void", "..."))
        name = line["name"]
        functions[name] = Function(
            name, line["chapter"], line["return"], parameters, "..." in texts
        )
    return functions


def parse_row(origin: str, function: Function, options: str) -> Row:
    row = Row(origin, set(), {}, {})
    for option in options.split():
        key, _, value = option.partition("=")
        if not value and key in FLAGS:
            row.flags.add(key)
        elif key in ("at_root", "in_place") and value not in ("send", "recv"):
            raise TableError(f"{origin}: {key} is '{value}', not send or recv")
        elif value and key in SETTINGS:
            row.settings[key] = value
        elif value and function.find(key):
            row.rules[key] = value
        else:
            raise TableError(f"{origin}: '{option}' names neither an option nor a parameter")
    return row


def read_rows(functions: dict[str, Function]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for path in sorted((ROOT / "src" / "api" / "tables").glob("*.tsv")):
        for line in read_table(path):
            name = line["name"]
            origin = f"{path.relative_to(ROOT)}: {name}"
            if name not in functions or name.endswith("_c"):
                raise TableError(f"{origin}: not a function of the ABI, named without _c")
            if name in rows:
                raise TableError(f"{origin}: also in {rows[name].origin}")
            rows[name] = parse_row(origin, functions[name], line["options"])
    return rows
