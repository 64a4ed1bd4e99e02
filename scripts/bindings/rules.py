"""Choose how each parameter is checked, from its name and type."""

import re

from .tables import Function, Parameter, Row, TableError

# The handle types that stand for objects, and K in their `struct weft_K` and `weft_check_K`.
OBJECT_KINDS = {
    "MPI_Comm": "comm",
    "MPI_Datatype": "datatype",
    "MPI_Errhandler": "errhandler",
    "MPI_Group": "group",
    "MPI_Info": "info",
    "MPI_Op": "op",
    "MPI_Win": "win",
}
HANDLE_RULES = {"handle", "committed", "optional", "intra", "inter"}
RANK_RULES = {"dest", "source", "root"}
VALUE_RULES = {"count", "size", "tag", "any_tag"}
RULES = HANDLE_RULES | RANK_RULES | VALUE_RULES | {"target", "buffer", "pointer", "unchecked"}


def describe_buffer(function: Function, buffer: Parameter) -> tuple[Parameter, Parameter] | None:
    """The count and the datatype that go with a parameter, if it is a buffer."""
    match = re.fullmatch(r"(\w*)buf(?:fer)?|(origin_|result_|compare_)addr", buffer.name)
    if not match:
        return None
    side = match[1] or match[2] or ""
    count = function.find(f"{side}count", f"{side}counts", "count", "recvcount", "recvcounts")
    datatype = function.find(f"{side}type", f"{side}types", f"{side}datatype", "datatype")
    return (count, datatype) if count and datatype else None


def side_of(function: Function, parameter: Parameter) -> str:
    """'send' or 'recv' for the parameters of that buffer. Displacements follow their counts."""
    if parameter.name.endswith("displs"):
        parameter = function.parameters[function.parameters.index(parameter) - 1]
    return parameter.name[:4]


def array_length(function: Function, row: Row, array: Parameter) -> str | None:
    comm = f"{function.comm.name}_object" if function.comm else None
    if row.settings.get("length") == "group":
        return f"{comm}->size"
    if row.settings.get("length") == "neighbors":
        degree = "outdegree" if side_of(function, array) == "send" else "indegree"
        return f"(unsigned)weft_comm_{degree}({comm})"
    if "length" in row.settings:
        return row.settings["length"]
    length = function.find("count", "incount", "ndims", "n")
    if length and not length.is_pointer:
        return length.name
    return f"{comm}->peers" if comm else None


def rule_for_handle(function: Function, parameter: Parameter) -> str:
    if parameter.type == "MPI_Info" and not function.name.startswith("MPI_Info_"):
        return "optional"
    moves_data = any(describe_buffer(function, other) for other in function.parameters)
    return "committed" if parameter.base_type == "MPI_Datatype" and moves_data else "handle"


def rule_for_array(function: Function, row: Row, parameter: Parameter) -> str:
    if not array_length(function, row, parameter):
        return "unchecked"
    if parameter.type == "const MPI_Datatype":
        return rule_for_handle(function, parameter)
    return "count" if parameter.name.endswith(("counts", "blocklengths")) else "pointer"


def rule_for_pointer(function: Function, parameter: Parameter) -> str:
    if parameter.base_type == "void":
        if describe_buffer(function, parameter):
            return "buffer"
        return "pointer" if parameter.name in ("baseptr", "buffer_addr") else "unchecked"
    may_be_ignored = parameter.type == "MPI_Status *" and "Status_set" not in function.name
    return "unchecked" if may_be_ignored else "pointer"


def rule_for_number(function: Function, name: str) -> str:
    if function.comm and name in RANK_RULES:
        return name
    if function.comm and name in ("tag", "sendtag", "recvtag"):
        receives = name != "sendtag" and function.find("source")
        return "any_tag" if receives else "tag"
    if re.fullmatch(r"\w*count|blocklength", name):
        return "count"
    return "size" if re.fullmatch(r"n|ndims|\w*size|max_\w+|valuelen", name) else "unchecked"


def choose_rule(function: Function, row: Row, parameter: Parameter) -> str:
    if rule := row.rules.get(parameter.name):
        if rule not in RULES:
            raise TableError(f"{row.origin}: '{rule}' is not one of {', '.join(sorted(RULES))}")
        return rule
    if parameter.is_array:
        return rule_for_array(function, row, parameter)
    if parameter.is_pointer:
        return rule_for_pointer(function, parameter)
    if parameter.type in OBJECT_KINDS:
        return rule_for_handle(function, parameter)
    if function.window and parameter.name in ("rank", "target_rank"):
        return "target"
    return rule_for_number(function, parameter.name)
