"""A classifier for pictures: innate neurons, wired at random within a window that slides.

The design shrinks pictures to about 1,024 pixels, takes a window of 2/7 of each side, and sets
levels, edges and tints from the histograms of up to 2,400 examples. A chip of 256 neurons then
learns two thirds of those and is tested on the rest, for three choices in turn. The first candidate
of each stays unless another is better by 1.5 standard errors.

1. The planes: eight recipes of one level, three levels, edges or both, with 4 to 7 synapses.
2. Colour: without and with `tint`, if the pictures have any.
3. The geometry: 4 by 4 regions, 2 by 2, or a smaller window.

The chip gets 576 neurons, twice that on a device with 100 RAM blocks, or as many as fit. A few of
them only repeat a plane, since no random pattern fits an even shade. Where fewer than 112 would
fit, it gives up regions first.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.pixels.spec import MAX_WINDOW, PixelsSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.loading import parse
from neurochip.formats.examples import Examples
from neurochip.golden_model.chain import model_of
from neurochip.kinds.classifier.choosing import largest_fitting, plainest_or_better
from neurochip.kinds.classifier.design import Tables, capacity_for, fits
from neurochip.kinds.encoder.pixels.survey import Survey
from neurochip.toolchain.devices import Device, Family, device_named

_WINDOW_SHARE = 2 / 7
_NEURONS, _NEURONS_STEP = 576, 16
_LARGE_FROM_BLOCKS = 100
"""A device with this much RAM gets twice the neurons."""
_FEW_NEURONS = 112
"""With fewer than these, it is better to give up regions."""
_WEIGHT_ROWS, _MOST_LANES = 2048, 160
"""A picture takes a clock for each row of weights, and nearly this many fill whole RAM blocks.
Three quarters of it would be built as three banks, with a multiplexer after them."""
_TRIAL_NEURONS, _TRIAL_LESSONS, _FOLDS, _ONE_FOLD_FROM = 256, 3200, 3, 900
_DOUBT = 1.5
"""How many standard errors better than the plainest choice another must be."""

_COMMENTS = {
    "encoder": "A pixel a clock, row after row. The host converts other sizes.",
    "encoder.levels": "A plane of pulses where the brightness is over each.",
    "encoder.edge": "Planes where it differs from a neighbour's by more.",
    "encoder.tint": "Planes where red or blue differs from green by more.",
    "encoder.window": "The rows and columns that a neuron sees.",
    "encoder.regions": "The classifier tells these apart: down, across.",
    "network": "Each pattern is a random choice of pulses that are there and that are not.",
    "classifier.lanes": "Weights read in a clock: fewer take less logic and more time.",
}


def design(examples: Examples, device: str, seed: int) -> Tables:
    survey = Survey.of(examples, seed)
    choice = _best(list(_starts(survey, examples.classes, seed)))
    if survey.colour is not None:
        choice = _best([choice, replace(choice, planes=choice.planes | {"tint": survey.tint})])
    choice = _best([choice, replace(choice, regions=2), replace(choice, scale=0.6)])

    part = device_named(device)
    sizes = range(_NEURONS * (1 + (part.ram_blocks >= _LARGE_FROM_BLOCKS)), 0, -_NEURONS_STEP)
    for regions in range(choice.regions, 0, -1):
        choice = replace(choice, regions=regions)
        if (neurons := choice.most_neurons(sizes, part)) >= (_FEW_NEURONS if regions > 2 else 1):
            return choice.tables(neurons, part.family) | {"comments": _COMMENTS}
    raise InputError(f"no chip for {len(examples.classes):,} classes fits the {device}")


def _starts(survey: Survey, classes: tuple[str, ...], seed: int) -> Iterator["_Choice"]:
    """Ink is rare and so are edges, which is why a neuron asks for few of either."""
    one, three = {"levels": [survey.level]}, {"levels": survey.levels}
    weak, strong = ({"levels": [], "edge": survey.edge(share)} for share in (0.4, 0.2))
    of_ink = (4, 3) if survey.light else (3, 4)
    for planes, (plain, inverted) in (
        (one, of_ink),
        (three, of_ink),
        (three, (2, 2)),
        (weak | one, (3, 4)),
        (weak | three, (3, 2)),
        (strong | one, (3, 2)),
        (strong, (2, 2)),
        (strong, (2, 5)),
    ):
        yield _Choice(survey, classes, seed, planes, plain, inverted)


def _best(choices: list["_Choice"]) -> "_Choice":
    return plainest_or_better(choices, _DOUBT)


@dataclass(frozen=True, eq=False)
class _Choice:
    survey: Survey
    classes: tuple[str, ...]
    seed: int
    planes: dict[str, Any]
    plain: int
    inverted: int
    regions: int = 4
    """Along each side."""
    scale: float = 1
    """Of the window."""

    def tables(self, neurons: int, family: Family = "ecp5") -> Tables:
        sides = self.survey.grey.shape[1:]
        window = [self._window(side) for side in sides]
        regions = [min(self.regions, s - w + 1) for s, w in zip(sides, window, strict=True)]
        if regions == [1, 1]:
            regions = [1, 2]
        encoder = {"type": "pixels", "height": sides[0], "width": sides[1]} | self.planes
        encoder |= {"window": window, "regions": regions}
        # No random pattern fits an even shade, so a few neurons only repeat a plane.
        planes = [f"{plane}.0" for plane in PixelsSpec.model_validate(encoder).planes]
        repeats = [
            {"template": "grid", "name": "plane", "axes": [planes]},
            {"name": "blank", "synapses": [{"from": planes[0], "invert": True}]},
        ]
        patterns = {
            "template": "random",
            "name": "pattern",
            "size": neurons - len(planes) - 1,
            "synapses": self.plain + self.inverted,
            "inverted": self.inverted,
            "max_delay": window[1] - 1,
            "seed": self.seed,
        }
        rows = capacity_for(len(self.classes)) * math.prod(regions)
        small = family == "ice40"  # It is short of logic for lanes, and has no LUT RAM.
        slices = min(max(_WEIGHT_ROWS // rows, 1), 16 if small else 9)
        lanes = min(-(-neurons // slices), _MOST_LANES)
        return {
            "encoder": encoder,
            "network": {"defaults": {"train_at": 0}, "neurons": [patterns, *repeats]},
            "classifier": {"classes": list(self.classes), "lanes": lanes}
            | ({} if small else {"feature_memory": "lut"}),
        }

    def _window(self, side: int) -> int:
        usual = max(side * _WINDOW_SHARE, 3)
        return max(min(round(usual * self.scale), MAX_WINDOW, (side + 1) // 2), 1)

    def most_neurons(self, sizes: range, device: Device) -> int:
        return largest_fitting(sizes, lambda n: fits(self.tables(n, device.family), device.name))

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        """Whether a small chip names each picture that was held out. Few are held out in turn."""
        tables = self.tables(_TRIAL_NEURONS)
        tables["classifier"]["capacity"] = max(len(self.classes), 2)
        model = model_of(parse({"name": "trial"} | tables))
        pictures = self.survey.colour if "tint" in self.planes else self.survey.grey
        labels, rng = self.survey.labels, np.random.default_rng(self.seed)
        assert pictures is not None

        def named(chosen: NDArray[np.intp], learn: bool) -> NDArray[Any]:
            area = math.prod(pictures.shape[1:3])
            words = {
                "pixel": pictures[chosen].reshape(-1, *pictures.shape[3:]),
                "end": np.tile(np.arange(area) == area - 1, len(chosen)),
                "label": labels[chosen].astype(np.uint16).repeat(area),
                "learn": np.full(area * len(chosen), learn),
            }
            return np.asarray(model.process(words)["predicted"][area - 1 :: area])

        by_class, right = np.argsort(labels, kind="stable"), []
        folds = 1 if len(labels) >= _ONE_FOLD_FROM else min(_FOLDS, len(labels))
        for fold in range(folds):
            held_out = by_class[fold::_FOLDS]
            taught = np.setdiff1d(by_class, held_out)
            model.forget()
            for _ in range(min(max(_TRIAL_LESSONS // len(labels), 2), 6) if len(taught) else 0):
                named(rng.permutation(taught), learn=True)
            right.append(named(held_out, learn=False) == labels[held_out])
        return np.concatenate(right)
