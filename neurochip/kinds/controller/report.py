"""One page on a run: how it learned, the law that it found, and what it knows."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from neurochip.chip_spec.controller.environment import EnvironmentSpec
from neurochip.golden_model.controller import ControllerModel
from neurochip.html import Page, render
from neurochip.kinds.controller.figures import learning_curve, phase_plane
from neurochip.kinds.controller.knowledge import KnowledgeBase
from neurochip.kinds.controller.run import Run

if TYPE_CHECKING:
    from neurochip.kinds.controller.chip import ControllerChip

_MOST_ROWS = 5000


def report_of(chip: "ControllerChip", run: Run) -> Page:
    """The page for `run`, with the chip's knowledge as it is now."""
    environment = chip.spec.environment or EnvironmentSpec()
    faults = {f.at: f.thrusters for f in environment.pilot.faults} if environment.pilot else {}
    sensed = [
        n for n, edges in zip(chip.senses.names, chip.senses.edges, strict=True) if len(edges)
    ]
    has_levels = bool(chip.spec.network and chip.spec.network.levels)
    plane = environment.plane or tuple(sensed[:2] if has_levels else ())
    model = chip.shadow()
    knowledge = KnowledgeBase(chip.spec, model.state())
    statements = knowledge.statements()
    return render(
        "kinds/controller/report.html",
        chip.spec.name,
        name=chip.spec.name,
        run=run,
        curve=learning_curve(run, faults) if run.episodes else None,
        plane=phase_plane(chip, run, plane) if len(plane) == 2 and run.trail else None,
        actions=knowledge.actions,
        images=list(islice(_image_rows(knowledge, model.stages["controller"]), _MOST_ROWS)),
        statements=[[str(statement)] for statement in islice(statements, _MOST_ROWS)],
        unlisted=sum(1 for _ in statements),
    )


def _image_rows(knowledge: KnowledgeBase, model: ControllerModel) -> Iterator[list[Any]]:
    for image in np.flatnonzero(knowledge.tries.any(axis=1)).tolist():
        name, promises = knowledge.images[image], model.promises(image)
        shown = np.where(knowledge.tries[image], promises / model.controller.weight_scale, np.nan)
        best = knowledge.actions[promises.argmax()]
        yield [name, knowledge.meaning(name), knowledge.weights[image], best, *shown.tolist()]
