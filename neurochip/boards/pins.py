"""Joins a board design to the clock and pins of an Amaranth platform."""

from contextlib import suppress
from typing import Any

from amaranth import Cat, ClockSignal, Elaboratable, Instance, Module, ResetSignal, Signal
from amaranth.build import Attrs, Resource
from amaranth.build import Pins as Balls
from amaranth.build.res import ResourceError
from amaranth.lib import io

from neurochip.boards import Board, pll
from neurochip.chip_spec.base import suggest
from neurochip.chip_spec.board import PIN
from neurochip.chip_spec.board_plan import BoardPlan
from neurochip.chip_spec.errors import InputError
from neurochip.toolchain.devices import device_named

TOP = "neurochip_board"
LEVELS = {
    "ice40": {"IO_STANDARD": "SB_LVCMOS"},
    "ecp5": {"IO_TYPE": "LVCMOS33"},
    "gowin": {"IO_TYPE": "LVCMOS33"},
}
_PULL_UP: dict[str, Any] = {
    "ice40": {"PULLUP": 1},
    "ecp5": {"PULLMODE": "UP"},
    "gowin": {"PULL_MODE": "UP"},
}
_PULL_DOWN: dict[str, Any] = {"ecp5": {"PULLMODE": "DOWN"}, "gowin": {"PULL_MODE": "DOWN"}}


class Pins(Elaboratable):
    """The Verilog module of a chip on the board's clock, serial port and the pins of its spec.

    The first LED shows work, unless the spec has a use for it.
    """

    def __init__(self, board: Board, plan: BoardPlan, setting: pll.Setting | None) -> None:
        self._board, self._plan, self._setting = board, plan, setting
        self._family = device_named(board.device).family

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, aliases = self._plan, dict(self._board.pins)
        if self._setting:
            m.submodules.clock = clock = pll.PllClock(self._family, self._setting)
            m.domains.sync = clock.domain
        ports: dict[str, Any] = {
            "i_clk": ClockSignal(),
            "i_rst": ResetSignal(allow_reset_less=True),
            "o_busy": Signal(name="busy"),
        }

        def buffer(direction: str, port: Any) -> Any:
            m.submodules += (made := io.Buffer(io.Direction(direction), port))
            return made.i if direction == "i" else made.o

        def pin(name: str, direction: str, *, rests_high: bool = False) -> Any:
            return buffer(direction, self._request(platform, name, direction, rests_high))

        rx, tx = plan.table.rx or aliases.get("rx"), plan.table.tx or aliases.get("tx")
        if rx and tx:
            ports |= {"i_rx": pin(rx, "i", rests_high=True), "o_tx": pin(tx, "o")}
        elif ("uart", 0) in platform.resources:
            uart = platform.request("uart", 0, dir="-")
            ports |= {"i_rx": buffer("i", uart.rx), "o_tx": buffer("o", uart.tx)}
        else:
            raise InputError(
                f"{self._board.name} has no serial port; name its pins as rx and tx in [board]"
            )
        if plan.table.works_alone:
            inputs = [pin(name, "i") for name in plan.input_pins]
            outputs = [pin(name, "o") for name in plan.output_pins]
            ports |= {"i_inputs": Cat(inputs or 0), "o_outputs": Cat(outputs or Signal())}
        with suppress(InputError):
            m.d.comb += pin("led0", "o").eq(ports["o_busy"])
        m.submodules.design = Instance(plan.chip.spec.name, **ports)
        return m

    def _request(self, platform: Any, given: str, direction: str, rests_high: bool) -> Any:
        """The port of a pin, inverted if it is active low. A bare input is pulled to its rest."""
        board, name = self._board, given.lstrip("!")
        alias = dict(board.pins).get(name, name)
        found = PIN.fullmatch(alias)
        assert found
        low = given.startswith("!") != bool(found["low"])
        key = found["kind"], int(found["number"] or 0)
        if found["ball"] or found["place"]:
            pulls = _PULL_UP if low or rests_high else _PULL_DOWN
            attributes = Attrs(**LEVELS[self._family])
            attributes.update(pulls.get(self._family, {}) if direction == "i" else {})
            ball = found["ball"] or self._ball(platform, key, found["place"])
            key = "pin", len(platform.resources)
            platform.add_resources([Resource(*key, Balls(ball, dir=direction), attributes)])
        elif not _is_one_pin(platform.resources.get(key), direction):
            usable = (k for k, r in platform.resources.items() if _is_one_pin(r, direction))
            known = [f"{kind}{number}" for kind, number in usable if kind != "pin"]
            known += [own for own, _ in board.pins]
            way = "input" if direction == "i" else "output"
            raise InputError(f"{board.name} has no {way} {name}; {suggest(name, known)}")
        try:
            port = platform.request(*key, dir="-")
        except ResourceError:
            raise InputError(f"{name} on {board.name} is a pin that is already in use") from None
        return ~port if low else port

    def _ball(self, platform: Any, key: tuple[str, int], place: str) -> str:
        name = "{}{}".format(*key)
        if key not in platform.connectors:
            known = ["{}{}".format(*other) for other in platform.connectors]
            hint = suggest(name, known) if known else 'name a pin of the package, as in "pin:25"'
            raise InputError(f"{self._board.name} has no connector {name}; {hint}")
        mapping: dict[str, str] = platform.connectors[key].mapping
        if place not in mapping:
            raise InputError(f"{name} has no signal pin {place}; {suggest(place, mapping)}")
        return mapping[place]


def _is_one_pin(resource: Any, direction: str) -> bool:
    balls = resource and resource.ios[0]
    return hasattr(balls, "names") and len(balls) == 1 and direction in balls.dir
