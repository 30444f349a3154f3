"""From a spec to a board's bitstream, and from there onto the board."""

import json
import logging
import re
import shutil
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from amaranth.build.res import ResourceError

from neurochip.boards import Board, gowin
from neurochip.boards.clock import choose_clock
from neurochip.boards.pins import TOP, Pins
from neurochip.boards.platforms import find_board, platform_of
from neurochip.chip_spec import outputs
from neurochip.chip_spec.board_plan import BoardPlan
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import CheckFailed, InputError, ToolError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.flow.estimate import LABELS, available_on
from neurochip.golden_model.state_file import state_of
from neurochip.toolchain.blocks import Blocks
from neurochip.toolchain.board import export_board
from neurochip.toolchain.cache import cached, source_digest
from neurochip.toolchain.cells import COSTS, Resources, count_resources
from neurochip.toolchain.compiler import install_command
from neurochip.toolchain.devices import device_named
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.synthesis import (
    INSTANCE,
    ROUTE_LOG,
    SYNTHESIS,
    SYNTHESIS_LOG,
    check_ram_style,
)
from neurochip.toolchain.timing import critical_path, describe_path
from neurochip.toolchain.tools import run_program, run_yosys, run_yowasp, tool_version

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Flow:
    """A family's nextpnr package, its options for pins and output, and its bitstream's suffix."""

    package: str
    options: tuple[str, ...]
    suffix: str


_FLOWS = {
    "ice40": _Flow("nextpnr-ice40", ("--pcf", f"{TOP}.pcf", "--asc", "routed"), "bin"),
    "ecp5": _Flow("nextpnr-ecp5", ("--lpf", f"{TOP}.lpf", "--textcfg", "routed"), "bit"),
    "gowin": _Flow(
        "nextpnr-himbaechel-gowin",
        ("--vopt", f"cst={TOP}.cst", "--write", "routed", "--sdf", "delays"),
        "fs",
    ),
}


@dataclass(frozen=True)
class Bitstream:
    """The board runs at `clock_mhz`; the routed design would allow `fmax_mhz`.

    `rate_hz` is how many words a second its pins or microphone give, if that is fixed.
    """

    bitstream: Path
    board: str
    clock_mhz: float
    fmax_mhz: float
    baud: int
    used: Resources
    available: dict[str, int]
    tools: dict[str, str]
    pll: bool = False
    rate_hz: float | None = None


def build_bitstream(
    spec: Spec,
    board: str | Board,
    folder: PathLike,
    *,
    state: State | PathLike | None = None,
    baud: int | None = None,
    clock_mhz: float | None = None,
    force: bool = False,
) -> Bitstream:
    """Write the bitstream, unless the design does not fit or misses the board's clock."""
    board = find_board(board) if isinstance(board, str) else board
    device, baud = device_named(board.device), board.baud if baud is None else baud
    flow = _FLOWS[device.family]
    path = Path(folder) / f"{spec.name}.{flow.suffix}"
    outputs.check([path], spec.name, force=force)
    tools = {tool: tool_version(tool) for tool in ("yosys", flow.package)}
    plan, platform = BoardPlan(ChipPlan(spec)), platform_of(board)
    asked = plan.table.clock_mhz if clock_mhz is None else clock_mhz
    clock = choose_clock(plan, device.family, platform.default_clk_frequency / 1e6, asked, baud)
    clock_hz = clock.timing.clock_hz
    try:  # Amaranth supplies the top level and the pin constraints; the tools are run from here.
        top = platform.prepare(Pins(board, plan, clock.setting), TOP)
    except ResourceError as error:
        raise InputError(f"{board.name}: {error}") from None
    verilog = export_board(spec, clock.clocks_per_bit, clock.timing, state=state_of(state, spec))
    check_ram_style(verilog, device.family)

    recipe = SYNTHESIS, COSTS, source_digest(Path(__file__).parent)
    key = verilog, board.nextpnr, device, _without_paths(top), clock_hz, tools, recipe
    built = cached("bitstream", key, lambda work: _implement(verilog, top, board, clock_hz, work))
    found = json.loads((built / "found.json").read_bytes())
    logs = {path.with_suffix(f".{name}"): built / name for name in (SYNTHESIS_LOG, ROUTE_LOG)}
    if found["fmax"] < clock_hz / 1e6:
        contents = {kept: source.read_bytes() for kept, source in logs.items()}
        outputs.write_all(contents, spec.name, force=force)
        miss = (
            f"{spec.name} misses timing on {board.name}: the routed design reaches "
            f"{found['fmax']:.1f} MHz, and the board's clock is {clock_hz / 1e6:g} MHz"
        )
        where = f"  The tools' logs: {', '.join(map(str, logs))}"
        raise CheckFailed("\n".join([miss, *found["critical_path"], where]))
    outputs.write(path, (built / "bitstream").read_bytes(), spec.name, force=force)
    for stale in logs:
        outputs.remove(stale, spec.name)
    fmax = round(found["fmax"], 1)
    used, available = Resources(**found["used"]), available_on(device)
    rate = round(clock_hz / clock.timing.word_clocks, 3) if plan.rate else None
    pll = clock.setting is not None
    return Bitstream(path, board.name, clock.mhz, fmax, baud, used, available, tools, pll, rate)


def _without_paths(top: Any) -> list[str]:
    """The top level and its constraints, less the lines that say where their source is."""
    texts = (top.files.get(f"{TOP}.{suffix}", "") for suffix in ("il", "pcf", "lpf", "cst"))
    return [re.sub(r".*attribute \\src .*", "", str(text)) for text in texts]


def _implement(verilog: Verilog, top: Any, board: Board, clock_hz: float, work: Path) -> None:
    top.extract(work)
    used = _synthesise(verilog, board, work)
    fmax = _route(verilog.name, board, clock_hz / 1e6, work)
    module = json.loads((work / "netlist").read_bytes())["modules"][TOP]
    owners = Blocks(verilog, f"{INSTANCE}.").owners(module)
    path = critical_path(json.loads((work / "report").read_bytes()), owners)
    if fmax >= clock_hz / 1e6:
        _pack(board, work)
    for scratch in work.iterdir():
        if scratch.name not in ("bitstream", SYNTHESIS_LOG, ROUTE_LOG):
            scratch.unlink()
    found = {"used": asdict(used), "fmax": fmax, "critical_path": describe_path(path)}
    (work / "found.json").write_text(json.dumps(found))


def _synthesise(verilog: Verilog, board: Board, work: Path) -> Resources:
    log.info("Synthesising %s for %s", verilog.name, board.name)
    device = device_named(board.device)
    (work / "design.v").write_bytes(verilog.text.encode())
    synthesis = SYNTHESIS[device.family].format(top=TOP)
    if device.family == "gowin":
        synthesis = gowin.with_timed_rams(synthesis, work)
    script = f"read_verilog design.v\nread_rtlil {TOP}.il\n{synthesis}\nwrite_json netlist"
    run_yosys(script, work, log_file=SYNTHESIS_LOG)
    used = count_resources(
        json.loads((work / "netlist").read_bytes())["modules"][TOP], device.family
    )
    for key, limit in available_on(device).items():
        if getattr(used, key) > limit:
            raise CheckFailed(
                f"{verilog.name} does not fit {board.name}: with its link it needs "
                f"{getattr(used, key):,} {LABELS[key]}, and the {device.name} has {limit:,}"
            )
    return used


def _route(name: str, board: Board, clock_mhz: float, work: Path) -> float:
    log.info("Placing and routing %s on %s", name, board.name)
    family = device_named(board.device).family
    flow = _FLOWS[family]
    if family == "gowin":
        gowin.widen_luts(work / "netlist", TOP)
    arguments = [*board.nextpnr, *flow.options, "--json", "netlist", "--report", "report"]
    arguments += [
        "--freq",
        f"{clock_mhz:g}",
        "--timing-allow-fail",
        "--seed",
        "1",
        "--log",
        ROUTE_LOG,
    ]
    try:
        run_yowasp(flow.package, arguments, work)
    except ToolError as error:
        if "Unable to" in str(error):
            raise CheckFailed(f"{name} does not fit {board.name}: it cannot be placed") from error
        raise
    clocks = json.loads((work / "report").read_bytes())["fmax"].values()
    fmax = float(min(clock["achieved"] for clock in clocks))
    if family == "gowin":
        fmax = min(fmax, gowin.lut_ram_fmax_mhz((work / "delays").read_text()))
    return fmax


def _pack(board: Board, work: Path) -> None:
    family = device_named(board.device).family
    if family == "ice40":
        run_yowasp("nextpnr-ice40", ["routed", "bitstream"], work, "icepack")
    elif family == "ecp5":
        run_yowasp("nextpnr-ecp5", ["--compress", "routed", "bitstream"], work, "ecppack")
    else:
        packer = [sys.executable, "-P", "-m", "apycula.gowin_pack", "-d", "GW1N-9C"]
        run_program([*packer, "-o", "bitstream", "routed"], work, "gowin_pack")


def find_loader(board: Board) -> str:
    if board.loader is None:
        raise InputError(
            f"{board.name} has no `loader`, which a pin table can give; leave out --program, and "
            "load the bitstream with the board's own tool"
        )
    if (loader := shutil.which("openFPGALoader")) is None:
        command = install_command("openfpgaloader", "openFPGALoader", "openfpgaloader")
        raise ToolError(f"programming needs openFPGALoader, which is not installed; run: {command}")
    return loader


def program(built: Bitstream) -> str:
    """Hand the bitstream to openFPGALoader, and return what it wrote: "flash" or "SRAM"."""
    board, path = find_board(built.board), str(built.bitstream.resolve())
    log.info("Writing the %s of the %s", board.writes, board.name)
    command = [find_loader(board), "-b", str(board.loader), path]
    printed = run_program(command, Path.cwd(), "openFPGALoader")
    # It exits with 0 even if an iCE40's CDONE never rises, or a Gowin refuses the bitstream.
    lines = printed.replace(path, "the bitstream").splitlines()
    if failures := [line.strip() for line in lines if re.search(r"(?i)fail|error|timeout", line)]:
        problem = f"the {board.name} was not programmed; openFPGALoader says:"
        raise ToolError("\n  ".join([problem, *failures[:5]]))
    return board.writes
