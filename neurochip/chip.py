"""`neurochip.open`, and what every chip offers whichever engine runs it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from neurochip.chip_spec.engine import Engine, State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.loading import load
from neurochip.chip_spec.spec import Spec
from neurochip.flow.trial import Measure
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.state_file import load_templates, save_state, state_of
from neurochip.sim.stimulus import Script


@dataclass(frozen=True)
class Taught:
    """What `neurochip learn` prints."""

    text: str
    result: dict[str, Any]
    """The fields of `--json`."""
    failure: str | None = None
    """A check that failed. What was learned is kept all the same."""


class Chip:
    """A running core. Each kind of core adds its own calls."""

    measure: ClassVar[Measure]
    """How `explore` scores this kind."""

    def __init__(self, spec: Spec, engine: Engine) -> None:
        self.spec, self.engine = spec, engine
        self.origin: PathLike | None = None
        """The state file that it was opened from."""
        self.templates: list[str] = []
        """The raw log line that each symbol stands for. The host keeps these."""

    @staticmethod
    def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
        """A user's file as the stimulus of a co-simulation, for a kind that reads files."""
        raise InputError(f"a {spec.kind.name} takes no INPUT: its stimulus is made from the spec")

    def teach(self, path: Path, passes: int | None = None) -> Taught:
        """Learn a user's file or folder, as `neurochip learn` does. Each kind has its own default
        for `passes`."""
        raise InputError(
            "this command needs [automaton] or [classifier], "
            f"but the spec is [{self.spec.kind.name}]"
        )

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the whole state atomically; a chip opened from it continues bit for bit.

        Without `force`, only a state of this chip is overwritten.
        """
        state = self.engine.state()
        save_state(
            path, self.spec, state, force=force, origin=self.origin, templates=self.templates
        )

    def reset(self) -> None:
        """Return histories and the random generator to their start; keep what was learned."""
        self.engine.reset()

    def forget(self) -> None:
        """Erase what was learned."""
        self.engine.forget()
        self.templates = []

    def close(self) -> None:
        """Release the serial port, if there is one."""
        if close := getattr(self.engine, "close", None):
            close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    spec: Spec | PathLike,
    engine: str = "model",
    *,
    state: State | PathLike | None = None,
    port: str | None = None,
    force: bool = False,
) -> Any:
    """The `Chip` of the spec's kind, such as a `NetworkChip`, blank or from a `state` file.

    `engine` is "model" or "cxxrtl". With `port`, the board on that serial port runs the core;
    `force` lets it erase another spec's state there.
    """
    spec = spec if isinstance(spec, Spec) else load(spec)
    saved = state_of(state, spec)
    chip = spec.kind.load("chip")(spec, _engine(spec, engine, port, force))
    if saved is not None:
        chip.engine.restore(saved)
    if isinstance(state, str | os.PathLike):
        chip.origin = os.path.realpath(state)
        chip.templates = load_templates(state)
    return chip


def _engine(spec: Spec, name: str, port: str | None, force: bool) -> Engine:
    if port is not None:
        from neurochip.host.engine import BoardEngine
        from neurochip.host.session import open_session

        return BoardEngine(spec, open_session(port), force=force)
    if name == "model":
        return model_of(spec)
    if name == "cxxrtl":
        from neurochip.sim.compiled_engine import CompiledEngine

        return CompiledEngine(spec)
    raise InputError(f"unknown engine {name!r}; choose from model, cxxrtl")
