"""What the commands' JSON holds, and the exception for what stops them."""

from typing import Any, Literal, NotRequired, TypedDict

type Size = int | str | None


class Diagnostic(TypedDict):
    severity: Literal["error", "warning", "note"]
    code: str
    node: str | None
    op: str | None
    message: str
    note: NotRequired[str]


class Error(Exception):
    """`code` is that of the first of the `diagnostics`, such as "damaged-file"."""

    __module__ = "nncv"

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics
        self.code = diagnostics[0]["code"]

    def __str__(self) -> str:
        return "\n".join(map(line_of, self.diagnostics))


def line_of(found: Diagnostic) -> str:
    place = f'{found["op"]} "{found["node"] or ""}": ' if found["op"] else ""
    note = f"\n  note: {found['note']}" if "note" in found else ""
    return f"{place}{found['message']} [{found['code']}]{note}"


class Port(TypedDict):
    name: str
    dtype: str
    shape: list[Size] | None


class Info(TypedDict):
    format: str
    inputs: list[Port]
    outputs: list[Port]
    optional_inputs: list[Port]
    metadata: list[dict[str, str]]
    values: list[Port]
    ops: dict[str, int]
    parameters: int
    macs: Size
    layers: list[dict[str, Any]]


class Report(TypedDict):
    path: str
    diagnostics: list[Diagnostic]


class Check(TypedDict):
    ok: bool
    models: list[Report]


class Aspect(TypedDict):
    verdict: Literal["same", "respelled", "different", "skipped"]
    reason: str | None
    differences: list[dict[str, Any]]


class Diff(TypedDict):
    same: bool | None
    interface: Aspect
    structure: Aspect
    weights: Aspect
    values: Aspect
    first_node: dict[str, Any] | None
    largest_difference: float | None
    basis: str | None
    not_reached: list[dict[str, Any]]
    outputs: list[dict[str, Any]]
    layers: list[dict[str, Any]]


class Conversion(TypedDict):
    path: str
    verified: bool
    basis: str | None
    largest_difference: float | None
    loss: list[dict[str, Any]] | None
    diagnostics: list[Diagnostic]
