"""Rearranges the C++ that CXXRTL writes, so that it compiles and runs sooner.

What it computes is not touched, and text of another form than is expected stays as it is.
"""

import re
from collections.abc import Iterator

_TEMPLATES_A_PART = 500
_CLASS = "struct p_top : public module {\n"
_COMMENT = re.compile(r"^\t+//.*\n", re.MULTILINE)
_NAMELESS = re.compile(r"^\t+items->add\(.*debug_item::GENERATED.*\n", re.MULTILINE)
_EVAL = re.compile(
    r"^(bool p_top::eval\(.*\n(?:\tbool .*\n)*)((?:\t.*\n)*)(?=\treturn converged;)", re.MULTILINE
)
_LOCAL = re.compile(r"^\tvalue<\d+> \w+;\n", re.MULTILINE)
_STATEMENT = re.compile(r"\t.*\n(?:\t[\t}].*\n)*")
_TEMPORARY = re.compile(r"\btmp_\d+\b")
_COMMIT = re.compile(r"if \((?!memory_)(\w+)\.commit\(observer\)\) changed = true;")


def quickened(design: str) -> str:
    design = _NAMELESS.sub("", _COMMENT.sub("", design))
    design = design.replace("void p_top::reset()", "CXXRTL_EXTREMELY_COLD void p_top::reset()")
    if "\tbool converged = true;" in design:  # Then nothing asks whether a register changed.
        design = _COMMIT.sub(r"\1.curr = \1.next;", design)
    if _CLASS not in design or not (found := _EVAL.search(design)):
        return design
    # All the logic is one function, and a compiler's time grows with the square of that. It is
    # cut into parts, and its variables become members so that the parts share them.
    head, body = design[: found.end(1)], found[2]
    head = head.replace(_CLASS, _CLASS + "".join(_LOCAL.findall(body)))
    parts = (
        f"\t[=]() __attribute__((noinline)) {{\n{part}\t}}();\n"
        for part in _parts(_LOCAL.sub("", body))
    )
    return head + "".join(parts) + design[found.end() :]


def _parts(body: str) -> Iterator[str]:
    """A temporary, such as a memory's index, is local to its part, so no cut comes in its life."""
    statements = _STATEMENT.findall(body)
    temporaries = [_TEMPORARY.findall(statement) for statement in statements]
    last_use = {name: at for at, names in enumerate(temporaries) for name in names}
    part, size, alive_until = "", 0, 0
    for at, statement in enumerate(statements):
        part, size = part + statement, size + statement.count("<")
        alive_until = max([alive_until, *(last_use[name] for name in temporaries[at])])
        if size > _TEMPLATES_A_PART and at >= alive_until:
            yield part
            part, size = "", 0
    yield part
