"""Write the C that checks and converts one function's arguments, and calls its implementation."""

from dataclasses import dataclass, field

from . import rules
from .tables import Function, Parameter, Row, TableError


@dataclass
class Argument:
    """The way of one argument from the caller to the implementation."""

    received: Parameter
    passed: str
    variables: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    after_success: list[str] = field(default_factory=list)


def demand(check: str, *arguments: str) -> str:
    return f"if ((code = weft_check_{check}({', '.join(arguments)}))) return code;"


@dataclass(frozen=True)
class Binding:
    function: Function
    model: Function  # the form whose parameters the implementation has
    row: Row

    @property
    def implementation(self) -> str:
        name = self.model.name.removeprefix("MPI_").lower()
        return "weft_api_" + (name if "separate" in self.row.flags else name.removesuffix("_c"))

    @property
    def is_plain(self) -> bool:
        return "plain" in self.row.flags or self.function.result != "int"

    def prototype(self) -> str:
        if self.is_plain:
            received = [str(parameter) for parameter in self.model.parameters]
        else:
            received = [str(argument.received) for argument in self.arguments().values()]
        if "large_flag" in self.row.flags:
            received.append("bool large")
        if "collective" in self.row.flags:
            received.append("struct weft_form form")
        return f"{self.model.result} {self.implementation}({', '.join(received) or 'void'});"

    def arguments(self) -> dict[Parameter, Argument]:
        """A collective's other forms have more parameters than its model."""
        further = self.function.parameters[len(self.model.parameters) :]
        pairs = zip(self.function.parameters, self.model.parameters + further, strict=True)
        return {given: self.convert(given, wanted) for given, wanted in pairs}

    def rule(self, parameter: Parameter) -> str:
        return rules.choose_rule(self.function, self.row, parameter)

    def length(self, array: Parameter) -> str:
        if length := rules.array_length(self.function, self.row, array):
            return length
        raise TableError(f"{self.row.origin}: its arrays need length=<parameter>")

    def comm(self) -> str:
        if self.function.comm:
            return f"{self.function.comm.name}_object"
        raise TableError(f"{self.row.origin}: a rank cannot be checked without a communicator")

    def convert(self, given: Parameter, wanted: Parameter) -> Argument:
        name, label, rule = given.name, f'"{given.name}"', self.rule(given)
        argument = Argument(wanted, name)
        widens = given.base_type == "int" and wanted.base_type != "int"
        if given.is_array:
            self.convert_array(given, argument, widens=widens)
        elif rule in rules.HANDLE_RULES:
            kind = rules.OBJECT_KINDS[given.type]
            argument.received = Parameter(f"struct weft_{kind} *", wanted.name)
            argument.passed = f"{name}_object"
            argument.variables.append(f"struct weft_{kind} *{argument.passed} = nullptr;")
            check = kind if rule == "handle" else f"{rule}_{kind}"
            argument.checks.append(demand(check, label, name, f"&{argument.passed}"))
        elif rule in rules.RANK_RULES:
            argument.checks.append(demand(rule, label, name, self.comm()))
        elif rule == "target":
            argument.checks.append(demand(rule, label, name, "win_object"))
        elif rule not in ("buffer", "unchecked"):
            argument.checks.append(demand(rule, label, name))

        if widens and given.is_pointer:
            argument.passed = f"&{name}_wide"
            argument.variables.append(f"{wanted.base_type} {name}_wide = 0;")
            if name == "position":
                argument.checks.append(f"{name}_wide = *{name};")
            argument.after_success.append(f"*{name} = weft_narrow({name}_wide);")
        return argument

    def convert_array(self, given: Parameter, argument: Argument, *, widens: bool) -> None:
        name, label, rule = given.name, f'"{given.name}"', self.rule(given)
        if rule != "unchecked":
            argument.checks.append(demand("array", label, name, self.length(given)))
        if widens or rule in rules.HANDLE_RULES:
            element = "const MPI_Count" if widens else "struct weft_datatype *const"
            argument.passed = f"{name}_copy"
            argument.variables.append(f"{element} *{name}_copy = nullptr;")
            argument.variables.append(f"WEFT_SCRATCH({name}_scratch);")
            source = f"{name}, {self.length(given)}, &{name}_scratch"
            if widens:
                argument.checks.append(f"{name}_copy = weft_widen({source});")
            else:
                argument.received = Parameter(f"{element} *", name)
                committed = str(rule == "committed").lower()
                check = demand("datatypes", label, committed, source, f"&{name}_copy")
                argument.checks.append(check)
        if rule == "count":
            argument.checks.append(demand("counts", label, argument.passed, self.length(given)))

    def check_buffer(self, buffer: Parameter, arguments: dict[Parameter, Argument]) -> str:
        description = rules.describe_buffer(self.function, buffer)
        if not description:
            raise TableError(f"{self.row.origin}: {buffer.name} has no count and datatype")
        count, datatype = description
        subject = f'"{buffer.name}", {buffer.name}'
        counted, typed = arguments[count].passed, arguments[datatype].passed
        # A scattered reduction receives only one of its counts, which may be 0.
        is_scattered = count.is_array and (buffer.name, datatype.name) == ("recvbuf", "datatype")
        if datatype.is_array or is_scattered or self.rule(datatype) == "unchecked":
            return demand("not_in_place", subject)
        if count.is_array:
            return demand("blocks", subject, counted, self.length(count), typed)
        return demand("buffer", subject, counted, typed)

    def condition(self, parameter: Parameter) -> str | None:
        """When the parameter matters, unless it always does."""
        side = rules.side_of(self.function, parameter)
        if side == self.row.settings.get("at_root"):
            return f"weft_comm_is_root({self.comm()}, root)"
        if side == "buff" and self.function.find("root"):
            return "root != MPI_PROC_NULL"
        if side == self.row.settings.get("in_place"):
            root = "root" if self.function.find("root") else f"{self.comm()}->rank"
            return f"weft_has_own_block({self.comm()}, {root}, {side}buf)"
        return None

    def stage(self, parameter: Parameter) -> int:
        """Puts each check after those of the parameters that it reads."""
        if parameter in (self.function.comm, self.function.window):
            return 0
        if self.rule(parameter) == "root":
            return 1
        return 4 if parameter.is_pointer else 3 if parameter.is_array else 2

    def statements(self) -> list[str]:
        """The body of a function that returns the call's error code."""
        arguments = self.arguments()
        lines = ["int code;"]
        lines += [line for argument in arguments.values() for line in argument.variables]
        if "anytime" not in self.row.flags:
            lines.append(demand("running"))
        for parameter in sorted(arguments, key=self.stage):
            checks = arguments[parameter].checks
            if self.rule(parameter) == "buffer":
                checks = [self.check_buffer(parameter, arguments)]
            if checks and (condition := self.condition(parameter)):
                checks = [f"if ({condition}) {{", *(f"    {check}" for check in checks), "}"]
            lines += checks

        passed = [argument.passed for argument in arguments.values()][: len(self.model.parameters)]
        if "collective" in self.row.flags:
            request = "request" if self.function.find("request") else "nullptr"
            is_persistent = str(bool(self.function.find("info"))).lower()
            passed.append(f"(struct weft_form){{{request}, {is_persistent}}}")
        if "large_flag" in self.row.flags:
            passed.append(str(self.function.name.endswith("_c")).lower())
        lines.append(f"if ((code = {self.implementation}({', '.join(passed)}))) return code;")
        lines += [line for argument in arguments.values() for line in argument.after_success]
        return [*lines, "return MPI_SUCCESS;"]
