"""Export: from Amaranth, through Yosys, to one flat and reproducible Verilog module."""

import re
from collections.abc import Sequence
from pathlib import Path

from amaranth.back.rtlil import convert
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from neurochip.chip_spec.loading import uncollected
from neurochip.chip_spec.ram_padding import pin_columns
from neurochip.rtl.lib.fanout import COPY_ATTRIBUTE
from neurochip.rtl.ports import signals_of
from neurochip.toolchain.tools import run_yosys

# Amaranth's own export leaves `always @*` blocks, which SystemVerilog simulators never run until
# an input changes, so their outputs start as X. `proc` turns them into continuous assignments.
# `keep` holds the names of state through the clean-up, and is dropped so as not to bind synthesis.
_SCRIPT = f"""
read_rtlil design.il
hierarchy -auto-top
proc -norom
flatten -noscopeinfo
memory_collect
setattr -set keep 1 a:{COPY_ATTRIBUTE} %ci1:+[Q] t:$dff %i
opt_clean -purge
opt -purge -fast
attrmap -remove keep w:* t:$mem_v2
attrmap -remove hdlname -remove src -remove unused_bits -remove enum_base_type
attrmap -remove {COPY_ATTRIBUTE}
attrmap -modattr -remove top -remove generator -remove src -remove keep
write_verilog design.v
"""


@uncollected()
def to_rtlil(component: wiring.Component, name: str) -> str:
    """The design as Yosys reads it, with ports named as `signals_of` names them."""
    ports = {
        port.name: (signal, PortDirection.Input if port.is_input else PortDirection.Output)
        for port, signal in signals_of(component)
    }
    return convert(component, name=name, ports=ports, emit_src=False)


def to_verilog(component: wiring.Component, name: str, header: Sequence[str], work: Path) -> str:
    """The text of module `name`, under a comment of `header` lines. `work` is scratch space."""
    (work / "design.il").write_text(to_rtlil(component, name), encoding="utf-8")
    run_yosys(_SCRIPT, work)
    body = (work / "design.v").read_text(encoding="utf-8")
    for scratch in "design.il", "design.v":
        (work / scratch).unlink()
    body = body[re.search(r"^module ", body, re.MULTILINE).start() :]  # type: ignore[union-attr]
    body = re.sub(r"^ *\(\* enum_value_.*\n", "", body, flags=re.MULTILINE)
    body = _plain_names(pin_columns(_short_initial_blocks(body)))
    comment = "".join(f"// {line}".rstrip() + "\n" for line in header)
    return f"{comment}\n{_start_defined(body)}"


def _short_initial_blocks(body: str) -> str:
    """Split the contents of each RAM: Yosys reads an `initial` block in quadratic time."""
    rows = r"(?:    \S+ ?\[\d+\] = \w+'[hd]\w+;\n){64}"
    return re.sub(rf"^({rows})(?!  end)", r"\1  end\n  initial begin\n", body, flags=re.MULTILINE)


def _plain_names(body: str) -> str:
    """Turn escaped hierarchical names such as `\\a.b ` into plain ones such as `a__b`."""
    taken = set(re.findall(r"(?<![\w\\.$])[A-Za-z_]\w*", body))
    plain = {}
    for escaped in dict.fromkeys(re.findall(r"\\(\S+) ", body)):
        name = re.sub(r"\W", "_", escaped.replace(".", "__"))
        while name in taken or name == escaped:  # An escaped plain word is a keyword.
            name += "_"
        taken.add(name)
        plain[escaped] = name
    return re.sub(r"\\(\S+) ", lambda match: plain[match[1]], body)


def _start_defined(body: str) -> str:
    """Give RAM read registers a value in simulation. In synthesis one would cost logic."""
    undefined = re.findall(r"^  reg (?:signed )?(?:\[\d+:\d+\] )?(\w+);$", body, re.MULTILINE)
    if not undefined:
        return body
    initial = "".join(f"  initial {name} = 0;\n" for name in undefined)
    return body.removesuffix("endmodule\n") + f"`ifndef SYNTHESIS\n{initial}`endif\nendmodule\n"
