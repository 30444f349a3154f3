"""A knowledge base read as statements."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neurochip.chip_spec.controller.spec import KEPT_FRACTION_BITS, ControllerSpec
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec

NOTHING = "(no image)"
ENDED = "the end of the episode"


@dataclass(frozen=True)
class Statement:
    """Under `image`, `action` had `effect` on `other` in `times` of its last `tries` outcomes.

    The effect is "causes" for another image that followed. For the image itself it is "keeps" or
    "displaces".
    """

    image: str
    action: str
    effect: str
    other: str
    times: int
    tries: int

    def __str__(self) -> str:
        what = "it" if self.effect != "causes" else self.other
        count = f"{self.times} of {self.tries} times"
        return f"under {self.image}, {self.action} {self.effect} {what}, {count}"


class KnowledgeBase:
    """What a controller in `state` knows. Weights and gains are in the environment's reward."""

    def __init__(self, spec: Spec, whole: State) -> None:
        stage, self._network = spec.stage(ControllerSpec), spec.table(NetworkSpec)
        self.controller = controller = stage.table
        state = whole[stage.name]
        self.images = (*stage.sources, NOTHING, ENDED)
        self.actions = tuple(controller.actions)
        self.tries = np.minimum(state["tries"], controller.memory)
        """For each (image, action), how many outcomes are remembered."""
        innate = controller.innate_weights(stage.sources)
        self.innate = np.array([*innate, 0, 0]) / controller.reward_scale
        self.weights = self.innate + state["weights"] / controller.weight_scale
        self._later = state["later"]
        self._gains = state["gains"] + state.get("gain_fractions", 0) / (1 << KEPT_FRACTION_BITS)
        self._ranges = {
            name: range_text(level.column, *bounds)
            for level in self._network.levels
            for name, bounds in level.ranges.items()
        }

    def meaning(self, image: str) -> str:
        """The ranges of measurements that an image stands for, if it reads nothing else."""
        network = self._network
        if image not in network.source_index:
            return ""
        neuron = network.neurons[network.source_index[image] - len(network.inputs)]
        plain = all(not (s.delay or s.invert) and s.source in self._ranges for s in neuron.synapses)
        if not plain or neuron.need[-1] < len(neuron.synapses):
            return ""
        return ", ".join(self._ranges[synapse.source] for synapse in neuron.synapses)

    def statements(self) -> Iterator[Statement]:
        """Every reliable statement, by image and then by action."""
        for image, action in np.argwhere(self.tries >= self.controller.reliable).tolist():
            yield from self.about(image, action)

    def surest(self, count: int) -> list[Statement]:
        """The statements of cause that have held most often."""
        causes = (statement for statement in self.statements() if statement.effect == "causes")
        return sorted(causes, key=lambda s: (-s.times, s.tries))[:count]

    def about(self, image: int, action: int) -> list[Statement]:
        """What followed an action under an image, the most frequent first, reliable or not."""
        tries = int(self.tries[image, action])
        outcomes = self._later[image, action, :tries].tolist()
        seen = Counter(later for outcome in outcomes for later in sorted(set(outcome)))
        effects = [("keeps" if c == image else "causes", c, n) for c, n in seen.most_common()]
        if seen[image] < tries:
            effects.append(("displaces", image, tries - seen[image]))
        subject = self.images[image], self.actions[action]
        return [Statement(*subject, verb, self.images[c], n, tries) for verb, c, n in effects]

    def mean_gain(self, image: int, action: int) -> float:
        """The reward and innate weight that the action gathered while held, discounted."""
        gains = self._gains[image, action, : self.tries[image, action]]
        return float(gains.mean()) / self.controller.reward_scale if len(gains) else 0.0


def range_text(column: str, low: float, high: float) -> str:
    if high == math.inf:
        return f"{column} >= {low:g}"
    return f"{column} < {high:g}" if low == -math.inf else f"{low:g} <= {column} < {high:g}"
