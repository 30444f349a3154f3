"""Words that cannot name a module."""

import re

from neurochip.chip_spec.library_cells import CELL_PREFIXES, CELLS

# The reserved words of SystemVerilog (IEEE 1800-2017).
_WORDS = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class
clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign
default defparam design disable dist do edge else end endcase endchecker endclass endclocking
endconfig endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram
endproperty endsequence endspecify endtable endtask enum event eventually expect export extends
extern final first_match for force foreach forever fork forkjoin function generate genvar global
highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies import incdir include
initial inout input inside instance int integer interconnect interface intersect join join_any
join_none large let liblist library local localparam logic longint macromodule matches medium
modport module nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or
output package packed parameter pmos posedge primitive priority program property protected pull0
pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence
rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0
rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared sequence shortint shortreal
showcancelled signed small soft solve specify specparam static string strong strong0 strong1 struct
super supply0 supply1 sync_accept_on sync_reject_on table tagged task this throughout time
timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union
unique unique0 unsigned until until_with untyped use uwire var vectored virtual void wait wait_order
wand weak weak0 weak1 while wildcard wire with within wor xnor xor
"""
_ICARUS_EXTRAS = "bool wone wreal"

VERILOG_KEYWORDS = frozenset(f"{_WORDS} {_ICARUS_EXTRAS}".split())

_SIMULATOR_NAMES = "TOP", "std", "randomize"
_OWN_MODULES = "neurochip_board", "neurochip_harness"
_PORTS = (  # Verilator refuses a top module that is named as one of its ports.
    "clk|rst|forget|idle|i_(payload|valid|ready)|o_(payload|valid)|config_(word|write)"
    "|state_(start|write|address|[wr]_data|done)|aclk|aresetn|core_clk"
    "|irq|wb_(clk|rst|adr|dat_[wr]|sel|cyc|stb|we|ack|err)"
    "|[sm]_axis_t(data|valid|ready|last)"
    "|s_axil_(a[wr](addr|prot)|[wr]data|wstrb|[br]resp|(a?[wr]|b)(valid|ready))"
)


def taken_as(name: str) -> str | None:
    """What a name already stands for, if a module cannot have it."""
    if name in VERILOG_KEYWORDS:
        return "a Verilog keyword"
    if name in _SIMULATOR_NAMES:
        return "reserved by Verilator"
    if name in _OWN_MODULES:
        return "the name of a module that neurochip puts around the core"
    if re.fullmatch(_PORTS, name):
        return "the name of a port"
    if name in CELLS or name.startswith(CELL_PREFIXES):
        return "reserved for a cell of an FPGA's library"
    return None
