"""`design controller`: probe a plant, and write the largest controller for it that fits.

The probe takes 3,000 steps with random actions, each held for up to 64 steps. A continuous action
takes `--levels` values, evenly from bound to bound. Several such actions are combined in every way
if that makes up to 32, and otherwise one at a time leaves its middle value. These rules set the
rest:

- **A continuous measurement's** range is what the probe saw, less 0.5% of the readings at each end,
  with half as much again on each side, within the space's bounds. Of its 128 levels' edges, 45% are
  evenly spaced, 30% follow the readings and 25% crowd around zero.
- **A whole measurement** has a level for each value, if its space is discrete (up to 65,536 values)
  or it has up to 128 values.
- **Few states** get one grid with a cell for each. That is where all measurements are whole, and
  there is one, or they make up to 2,048 states, or the probe met at most 64. The controller then
  learns at once if the probe found the plant repeatable, and by averaging if not.
- **Other plants** get 32 grids with random offsets, each over 2 to 5 sensors and with 32 to 4,096
  cells. Coarse ones form their images at once and generalise, and fine ones add detail later.
- **More than 6 measurements** get twice the experience, and four times as long to settle.
- **`hope`** is a steady positive reward over the whole horizon, or else the greatest reward seen.
  It is positive too where a reward of 0 is common, so that resting does not look best.
- **`reward_scale`** leaves room for 8 times the greatest worth that the probe suggests.
- **The size** is 8,192 places if they fit the device. Otherwise there are fewer places, less
  experience, and then fewer grids.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from pydantic import ValidationError

from neurochip.chip_spec import plural
from neurochip.chip_spec.controller.base import MAX_ACTIONS
from neurochip.chip_spec.controller.environment import EnvironmentSpec
from neurochip.chip_spec.controller.forming.spec import FormingSpec
from neurochip.chip_spec.encoder.sensors.spec import Sensor
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.loading import explain, parse, read_table
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import levels as bits_for
from neurochip.flow.fit import fits_easily
from neurochip.formats.toml import commented_toml
from neurochip.kinds.controller.forming import layout
from neurochip.kinds.controller.forming.probe import PROBE_STEPS, Probe, probe
from neurochip.sim.environments import Environment, open_plant
from neurochip.sim.environments.commands import Commanded, commands_for
from neurochip.sim.environments.own import load_class
from neurochip.toolchain.devices import DEFAULT_DEVICE, device_named

_HORIZON, _SAMPLE_BITS = 128, 12
_WORTH_BITS, _HEADROOM_BITS = 17, 3
"""The bits of the greatest worth that the probe suggests, and the bits to spare above them."""
_FEW_STATES, _FEW_SEEN, _FEW_SENSORS = 2048, 64, 6
_SIZES = (32, 8192, 2048), (32, 4096, 2048), (32, 2048, 1024), (16, 1024, 512), (8, 512, 256)
"""Grids, places and steps of experience, from the largest down."""
_COMMENTS = {
    "": f"A controller designed from {PROBE_STEPS:,} steps of random actions. It starts blank.",
    "environment.commands": "what each output applies to the plant",
    "controller.hope": "the promise of what is untried",
    "controller.experience": "steps kept for replay",
    "controller.horizon": "about how many steps ahead matter",
    "controller.reward_scale": "the core takes round(reward * this)",
    "controller.grids": "Every cell is a candidate image; those that recur get the places.",
    "encoder": "A sensor's samples divide its range evenly, and its edges cut that into levels.\n"
    "One with no edges takes a whole number, counted from the start of its range.",
}

Table = dict[str, Any]


@dataclass(frozen=True)
class Design:
    """`text` is `spec` as TOML."""

    spec: Spec
    text: str

    @property
    def facts(self) -> dict[str, int]:
        controller = self.spec.table(FormingSpec)
        return {
            "probe_steps": PROBE_STEPS,
            "sensors": len(self.spec.stages[-1].sources),
            "actions": len(controller.actions),
            "grids": len(controller.grids),
            "places": controller.places,
            "candidates": controller.candidates,
        }

    @property
    def summary(self) -> str:
        sensors, actions = (plural.count(self.facts[f"{n}s"], n) for n in ("sensor", "action"))
        return (
            f"{sensors}, {actions}, and places for {self.facts['places']:,} images out of "
            f"{self.facts['candidates']:,} candidates, from {PROBE_STEPS:,} probing steps"
        )


def design_controller(
    task: Any,
    *,
    device: str = DEFAULT_DEVICE,
    seed: int = 0,
    name: str = "controller",
    levels: int = 3,
) -> Design:
    """A blank controller. `task` is as for `design controller`, or an environment or its class.

    `levels` is how many values each continuous action is cut into.
    """
    device_named(device)
    table, own = _plant(task)
    with warnings.catch_warnings():  # The spec will name the version.
        warnings.filterwarnings("ignore", ".*Using the latest versioned environment")
        bare = open_plant(table, own)
    with closing(bare):
        plant, environment = _commanded(bare, table, levels)
        found = probe(plant, table, seed)
        actions = _action_names(plant, environment)
    try:
        sensors = layout.sensors_for(found)
    except ValidationError as error:
        raise InputError(explain(error, "a measurement suits no sensor")) from None
    sample_bits = max(_SAMPLE_BITS if s.edges else bits_for(s.levels) for s in sensors)
    for rules in _controllers(found, sensors, seed):
        tables: Table = {
            "name": name,
            "seed": seed,
            "environment": environment,
            "controller": {"type": "forming", "actions": actions, **rules},
            "encoder": {
                "type": "sensors",
                "sample_bits": sample_bits,
                "sensors": [sensor.model_dump(exclude_defaults=True) for sensor in sensors],
            },
        }
        spec = parse(tables, source="the designed spec")
        if fits_easily(spec, device):
            return Design(spec, _text(tables))
    raise InputError(f"even the smallest controller for this plant is too large for the {device}")


def _plant(task: Any) -> tuple[EnvironmentSpec, Any]:
    """The `[environment]`, and the user's own environment if it is one."""
    if not isinstance(task, str):
        return EnvironmentSpec(), task
    if task.endswith(".toml"):
        if (table := read_table(task).get("environment")) is None:
            raise InputError(f"{task} has no [environment]")
    elif ":" in task or task.endswith(".py"):
        return EnvironmentSpec(), load_class(task)
    else:
        table = {"pilot": {}, "episode_steps": 5000} if task == "pilot" else {"gymnasium": task}
    try:
        return EnvironmentSpec.model_validate(table), None
    except ValidationError as error:
        raise InputError(explain(error, task)) from None


def _commanded(
    plant: Environment, table: EnvironmentSpec, levels: int
) -> tuple[Environment, Table]:
    """The plant with numbered actions, and the table that makes it so again."""
    written = table.model_dump(mode="json", exclude_unset=True)
    if table.gymnasium and plant.spec:  # With its version, which a later Gymnasium may outdate.
        written["gymnasium"] = plant.spec.id
    space = getattr(plant, "action_space", None)
    if table.commands or not isinstance(space, spaces.Discrete):
        written["commands"] = written.get("commands") or commands_for(space, levels)
        plant = Commanded(plant, written["commands"])
    return plant, written


def _action_names(plant: Any, environment: Table) -> int | list[str]:
    count = int(plant.action_space.n)
    if not 2 <= count <= MAX_ACTIONS:
        raise InputError(f"the plant has {count:,} actions; a controller takes 2 to {MAX_ACTIONS}")
    names = [" ".join(f"{value:g}" for value in row) for row in environment.get("commands", ())]
    return names if len(set(names)) == count else count


def _controllers(found: Probe, sensors: list[Sensor], seed: int) -> Iterator[Table]:
    """The keys of each controller that might serve, from the largest down."""
    whole = layout.whole_state(sensors)
    few = math.prod(sensor.levels for sensor in sensors) <= _FEW_STATES or len(sensors) == 1
    tabular = whole and (few or len(np.unique(found.seen, axis=0)) <= _FEW_SEEN)
    for count, places, experience in _SIZES:
        if whole and tabular:
            rules, grids = _table_rules(found, 2 * experience), [whole]
        else:
            rules = {"hope": _hope(found), "experience": experience}
            if len(sensors) > _FEW_SENSORS:  # More to learn: it must not settle before it has.
                rules |= {"experience": 2 * experience, "settle": 32_768, "halvings": 3}
            grids = layout.mixed_grids(sensors, count, seed)
        yield (
            rules
            | _scale(found, rules["hope"], len(grids))
            | {"grids": layout.placed(grids, places)}
        )


def _table_rules(found: Probe, experience: int) -> Table:
    """For states few enough to be an image each. Nothing generalises, so all must be tried."""
    hope = max(_hope(found), float(np.abs(found.rewards).max()))
    rules = {"hope": hope, "form_at": 2, "share": False, "trace": 1, "replays": 12}
    if found.repeatable:
        return rules | {"experience": experience, "inertia": 1, "halvings": 0, "explore": 0.0}
    # Bad luck can hide the best action, and the shorter the episodes, the more luck counts.
    explore = round(max(0.5 * float(found.ends.mean()), 0.02), 2)
    return rules | {"experience": 4 * experience, "inertia": 4, "settle": 4096, "explore": explore}


def _hope(found: Probe) -> float:
    """About the most that a state could be worth, so that what is untried looks attractive."""
    ongoing = found.rewards[~found.ends]
    gains, hope = ongoing[ongoing > 0], max(float(found.rewards.max()), 0.0)
    if len(gains) > len(ongoing) / 100:  # A steady income. Among losses, its peaks cannot last.
        return max(hope, _HORIZON * float(gains.max() if ongoing.min() >= 0 else np.median(gains)))
    if not found.rewards.any():
        return 1.0
    # Where doing nothing is free, it must not look as good as a prize that was never found.
    free = np.count_nonzero(ongoing == 0) > len(ongoing) / 20
    return max(hope, _HORIZON * float(np.abs(ongoing).mean())) if free else hope


def _scale(found: Probe, hope: float, grids: int) -> Table:
    ongoing = np.abs(found.rewards[~found.ends])
    steady = _HORIZON * ongoing.mean() if len(ongoing) else 0
    greatest = max(steady, np.abs(found.rewards).max(), hope)
    return {
        "hope": float(f"{hope:.3g}"),
        "horizon": _HORIZON,
        "reward_scale": 2.0 ** (_WORTH_BITS - round(math.log2(greatest))),
        "reward_bits": _WORTH_BITS + _HEADROOM_BITS + 1,
        "promise_bits": _WORTH_BITS + _HEADROOM_BITS + 1 - bits_for(grids),
    }


def _text(tables: Table) -> str:
    encoder = dict(tables["encoder"])
    sensors = [f"[[encoder.sensors]]\n{commented_toml(s, {})}" for s in encoder.pop("sensors")]
    return "\n".join([commented_toml(tables | {"encoder": encoder}, _COMMENTS), *sensors])
