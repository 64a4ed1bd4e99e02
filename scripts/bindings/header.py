"""Write mpi.h."""

from itertools import groupby

from .tables import Function, read_abi

OPENING = """\
/* Weft's header for the MPI 5.0 standard ABI. Generated from include/abi. */
#ifndef MPI_H_ABI
#define MPI_H_ABI

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define MPI_ABI_CAST_(type, value) (reinterpret_cast<type>(value))
#else
#define MPI_ABI_CAST_(type, value) ((type)value)
#endif
"""

CLOSING = """\
#ifdef __cplusplus
}
#endif

#endif
"""


def enumeration(constants: list[dict[str, str]]) -> str:
    return "{\n" + ",\n".join(f"    {c['name']} = {c['value']}" for c in constants) + "\n}"


def define_type(line: dict[str, str], constants: list[dict[str, str]]) -> str:
    name, definition = line["name"], line["definition"]
    match line["kind"]:
        case "struct":
            return f"typedef struct {{ {definition} }} {name};"
        case "callback":
            result, parameters = definition.split(" ", 1)
            return f"typedef {result} {name}{parameters};"
        case "enum":
            members = [c for c in constants if c["ctype"] == name]
            return f"typedef {definition} {enumeration(members)} {name};"
        case _:
            return f"typedef {definition} {name};"


def define_macro(constant: dict[str, str]) -> str:
    ctype, value = constant["ctype"], constant["value"]
    if ctype == "int":
        expansion = value
    elif ctype == "MPI_Offset":
        expansion = f"INT64_C({value})"
    else:
        expansion = f"MPI_ABI_CAST_({ctype}, {value})"
    return f"#define {constant['name']} {expansion}"


def define_constants(constants: list[dict[str, str]]) -> list[str]:
    lines: list[str] = []
    for form, run in groupby(constants, lambda constant: constant["form"]):
        if form == "macro":
            lines += map(define_macro, run)
        elif members := [constant for constant in run if constant["ctype"] == "int"]:
            lines.append(f"\nenum {enumeration(members)};\n")
    return lines


def render(functions: dict[str, Function]) -> str:
    constants = read_abi("constants")
    sections = [
        [define_type(line, constants) for line in read_abi("types")],
        define_constants(constants),
        [f"{function.declare(name)};" for name, function in functions.items()],
        [f"{function.declare('P' + name)};" for name, function in functions.items()],
    ]
    return "\n".join([OPENING, *("\n".join(section) + "\n" for section in sections), CLOSING])
