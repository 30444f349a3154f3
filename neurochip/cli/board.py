"""`bitstream`, `virtual-board`, `board` and `image`: a core on a board or in a system."""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

import neurochip
from neurochip.boards import BOARDS
from neurochip.chip_spec.errors import InputError
from neurochip.cli import options
from neurochip.cli.options import FILE, finish, load_spec, read_state

_PROGRAMMED = {
    None: "",
    "flash": ", and programmed the board's flash, which keeps it without power",
    "SRAM": ", and programmed the board's SRAM, which keeps it until the power goes",
}


@click.command()
@options.spec_argument
@click.option(
    "--board",
    "board_name",
    metavar="BOARD",
    required=True,
    help=f"One of {', '.join(BOARDS)}; or a pin table FILE.toml; or an Amaranth platform as "
    "FILE.py:CLASS or MODULE:CLASS.",
)
@options.output_option
@click.option(
    "--clock-mhz",
    type=click.FloatRange(1, 400),
    help="The core's clock.  [default: that of [board], or the slowest that serves]",
)
@click.option(
    "--baud",
    type=int,
    help="The serial link's rate, within 2% of the clock over a whole number from 4 up.  "
    "[default: the board's]",
)
@click.option(
    "--program",
    is_flag=True,
    help="Then load it with openFPGALoader: to an iCEBreaker's flash, or other boards' SRAM.",
)
@options.built_in_state_option
@options.json_option(
    "bitstream (a path), board, clock_mhz, pll, fmax_mhz, baud, rate_hz, used, available, tools "
    "and programmed"
)
def bitstream(
    spec_path: Path,
    board_name: str,
    output: Path,
    clock_mhz: float | None,
    baud: int | None,
    program: bool,
    state: Path | None,
    as_json: bool,
) -> None:
    """Build a bitstream for a board.

    The core is put behind a serial link, and on the pins that the spec's [board] names. This needs
    the extra `boards`.
    """
    spec = load_spec(spec_path)
    from neurochip.boards import bitstream as flow
    from neurochip.boards.platforms import find_board
    from neurochip.flow.estimate import LABELS

    board = find_board(board_name)
    if program:
        flow.find_loader(board)
    built = flow.build_bitstream(spec, board, output, state=state, baud=baud, clock_mhz=clock_mhz)
    written = flow.program(built) if program else None
    lines = [
        f"Wrote {built.bitstream}" + _PROGRAMMED[written],
        f"  Clock: {built.clock_mhz:g} MHz{' from the PLL' * built.pll}; "
        f"the routed design allows {built.fmax_mhz} MHz",
        f"  Link: {built.baud:,} baud",
        *([f"  Pins: {built.rate_hz:,g} words a second"] if built.rate_hz else []),
        *(
            f"  {LABELS[k]}: {getattr(built.used, k):,} of {n:,}"
            for k, n in built.available.items()
        ),
    ]
    finish(as_json, asdict(built) | {"programmed": written}, "\n".join(lines))


@click.command("virtual-board")
@options.spec_argument
@click.option("--link", type=FILE, help="Keep a symbolic link to the port here meanwhile.")
@click.option(
    "--sound",
    "sounds",
    type=FILE,
    multiple=True,
    help="Play this to the microphone; may be repeated.",
)
@click.option("--seconds", type=click.FloatRange(0, 3600), help="Run for this long in silence.")
@click.option("--press", multiple=True, metavar="PIN", help="Hold this input pin active meanwhile.")
@options.state_option
@options.json_option(
    "port; or, if it runs alone, changes, each with seconds, output, pin and active"
)
def virtual_board(
    spec_path: Path,
    link: Path | None,
    sounds: tuple[Path, ...],
    seconds: float | None,
    press: tuple[str, ...],
    state: Path | None,
    as_json: bool,
) -> None:
    """Simulate a board behind a serial port, until Ctrl-C.

    Prints the port once the board is ready. Give that to --port in another terminal.

    With --sound or --seconds it runs alone instead, and prints what its output pins do.
    """
    spec = load_spec(spec_path)
    if sounds or press or seconds is not None:
        if link or not (sounds or seconds is not None):
            raise InputError("a board runs alone with --sound or --seconds, and with no --link")
        from neurochip.boards.rehearsal import rehearse

        changes = rehearse(spec, sounds, seconds or 0, press, read_state(state, spec))
        rows = (
            f"{row['seconds']:9.4f} s  {row['output']} ({row['pin']}) "
            + ("on" if row["active"] else "off")
            for row in changes
        )
        finish(as_json, {"changes": changes}, "\n".join(rows) or "No output pin changed")
        return
    if link and (link.is_symlink() or link.exists()):
        raise InputError(f"{link} exists; remove it, or choose another name for --link")
    from neurochip.sim.virtual_board import VirtualBoard

    with VirtualBoard(spec, state=read_state(state, spec)) as board:
        if link:
            link.symlink_to(board.port)
        try:
            with suppress(KeyboardInterrupt):
                finish(as_json, {"port": board.port}, board.port)
                sys.stdout.flush()
                board.wait()
        finally:
            if link:
                link.unlink(missing_ok=True)


@click.command()
@options.spec_argument
@click.option("--port", metavar="PORT[@BAUD]", required=True, help="The board's serial port.")
@options.state_option
@click.option("--blank", is_flag=True, help="Erase what was learned, and reset.")
@options.save_option
@options.json_option("port, holds_spec and saved")
def board(
    spec_path: Path, port: str, state: Path | None, blank: bool, save: Path | None, as_json: bool
) -> None:
    """Check a board, and load, erase or save its state."""
    spec = load_spec(spec_path)
    if sum(map(bool, (state, blank, save))) > 1:
        raise InputError("give only one of --state, --blank and --save")

    with neurochip.open(spec, state=state, port=port) as chip:
        if blank:
            chip.forget()
            chip.reset()
        if save and not chip.engine.holds_spec:
            raise InputError(f"{port}: the board holds no whole state of {spec.name} to save")
        if save:
            chip.save(save)
        holds = chip.engine.holds_spec
    held = "a blank state" if blank else f"the state of {state}" if state else "its state"
    text = f"The board at {port} runs {spec.name}, and holds {held}"
    if not holds:
        text = f"The board at {port} can run {spec.name}, but holds no complete state for it"
    result = {"port": port, "holds_spec": holds, "saved": save}
    finish(as_json, result, text + (f"\nWrote {save}" if save else ""))


@click.command()
@options.spec_argument
@click.argument("dump_path", metavar="MEMORY_IMAGE", type=FILE)
@options.state_option
@options.save_option
@options.json_option("image and state, the two paths")
def image(
    spec_path: Path, dump_path: Path, state: Path | None, save: Path | None, as_json: bool
) -> None:
    """Convert a state file to or from a memory image for firmware.

    MEMORY_IMAGE holds the 32-bit words that firmware moves through the register STATE_DATA. It is
    written from --state, or from a blank state. With --save it is read instead.
    """
    spec = load_spec(spec_path)
    if state and save:
        raise InputError("give --state to write a memory image, or --save to read one, not both")
    from neurochip.golden_model.state_file import save_state
    from neurochip.host.dump import read_dump, write_dump

    if save:
        save_state(save, spec, read_dump(dump_path, spec))
    else:
        write_dump(dump_path, spec, read_state(state, spec))
    finish(as_json, {"image": dump_path, "state": save or state}, f"Wrote {save or dump_path}")
