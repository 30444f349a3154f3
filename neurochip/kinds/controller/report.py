"""One page on a run: how it learned, the law that it found, and what it knows."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import ModelChain
from neurochip.golden_model.controller import ControllerModel
from neurochip.html import Page, render
from neurochip.kinds.controller.figures import learning_curve, phase_plane
from neurochip.kinds.controller.knowledge import KnowledgeBase
from neurochip.kinds.controller.run import Run
from neurochip.sim.environments.senses import senses_of

MOST_ROWS = 5000


def report_of(spec: Spec, model: ModelChain, run: Run) -> Page:
    """The page for `run`, with the knowledge of `model`. The phase plane disturbs the model."""
    knowledge = KnowledgeBase(spec, model.state())
    statements = knowledge.statements()
    images = list(islice(_image_rows(knowledge, model.stages["controller"]), MOST_ROWS))
    return render(
        "kinds/controller/report.html",
        spec.name,
        **run_parts(spec, model, run),
        actions=knowledge.actions,
        images=images,
        statements=[[str(statement)] for statement in islice(statements, MOST_ROWS)],
        unlisted=sum(1 for _ in statements),
    )


def run_parts(spec: Spec, model: ModelChain, run: Run) -> dict[str, Any]:
    """What `run.html` shows of any controller."""
    environment, senses = spec.plant, senses_of(spec)
    faults = {f.at: f.thrusters for f in environment.pilot.faults} if environment.pilot else {}
    sensed = [n for n, edges in zip(senses.names, senses.edges, strict=True) if len(edges)]
    only_bits = spec.network and not spec.network.levels
    plane = environment.plane or tuple(() if only_bits else sensed[:2])
    return {
        "name": spec.name,
        "run": run,
        "curve": learning_curve(run, faults) if run.episodes else None,
        "plane": phase_plane(model, senses, run, plane) if len(plane) == 2 and run.trail else None,
    }


def _image_rows(knowledge: KnowledgeBase, model: ControllerModel) -> Iterator[list[Any]]:
    for image in np.flatnonzero(knowledge.tries.any(axis=1)).tolist():
        name, promises = knowledge.images[image], model.promises(image)
        shown = np.where(knowledge.tries[image], promises / model.controller.weight_scale, np.nan)
        best = knowledge.actions[promises.argmax()]
        yield [name, knowledge.meaning(name), knowledge.weights[image], best, *shown.tolist()]
