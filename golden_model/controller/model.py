"""The controller's state and tables as arrays, around the kernel."""

from typing import Any

import numpy as np

from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS, ControllerSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.controller import fast
from neurochip.golden_model.limits import check_limits

_RUNNING = fast.RUNNING.names or ()
_RESULTS = fast.RESULT.names or ()


class ControllerModel:
    """A `Model` that takes one step of the loop for each word.

    In: `spikes` (the images), `reward`, `start`, `end` and `learn`.
    Out: `output`, `action`, `reason`, `quality`, `weighed`, `crowded` and `images`.
    State: the arrays of `fast.Learned`, the fields of `fast.RUNNING`, and
    `held_images`, under which the present action began.
    """

    def __init__(self, stage: Stage[ControllerSpec]) -> None:
        self.controller, self._random_start = stage.table, stage.random_start
        controller, images = stage.table, stage.sources
        self._settings, self._innate = _settings(controller), _innate(controller, images)

        slots, actions = controller.images_at_once, len(controller.actions)
        outcomes = (len(images) + 1, actions, controller.memory)
        self.learned = fast.Learned(
            tries=np.zeros(outcomes[:2], np.int16),
            gains=np.zeros(outcomes, np.int32),
            gain_fractions=np.zeros(outcomes, np.uint8),
            extra_steps=np.zeros(outcomes, np.uint16),
            later=np.zeros((*outcomes, slots), np.uint16),
            weights=np.zeros(len(images) + 2, np.int64),
        )
        self._running, self._held = np.zeros(1, fast.RUNNING), np.zeros(slots, np.int64)
        shapes = slots, (slots + 1, actions), controller.memory
        self.scratch = fast.Scratch(*(np.zeros(shape, np.int64) for shape in shapes))
        self._tables = self._settings, tuple(self._innate), tuple(self.learned)
        self.forget()
        self.reset()

    def process(self, words: Words) -> Words:
        count = len(words["learn"])
        fields = np.empty(count, fast.WORD)
        for name in "reward", "start", "end", "learn":
            fields[name] = words[name]
        results = np.empty(count, fast.RESULT)
        images = np.empty((count, len(self._held)), np.int64)
        spikes = np.ascontiguousarray(words["spikes"], np.uint8)
        state = self._running, self._held
        fast.run(spikes, fields, *self._tables, *state, results, images, tuple(self.scratch))
        return {name: results[name] for name in _RESULTS} | {"images": images}

    def promises(self, image: int) -> fast.Array:
        """What each action promises under `image` on the evidence alone. Changes nothing."""
        fast.appraise(image, -1, 0, self._settings[0], self._innate, self.learned, self.scratch)
        return self.scratch.promises[-1].copy()

    def reset(self) -> None:
        self._running[:] = self._held[:] = 0
        self._running["random"] = self._random_start

    def forget(self) -> None:
        for array in self.learned:
            array[:] = 0
        self.learned.weights[:-1] = self.controller.hope_weight

    def state(self) -> StageState:
        return {name: view.copy() for name, view in self._views().items()}

    def restore(self, state: StageState) -> None:
        views = self._views()
        check_limits(state, {k: v for k, v in self._ranges(state).items() if k in views})
        if state["held_steps"][0] and not state["held_count"][0]:
            raise InputError("held_count holds a value out of range")
        for name, view in views.items():
            view[:] = state[name]

    def _views(self) -> StageState:
        running = {name: self._running[name] for name in _RUNNING}
        views = self.learned._asdict() | running | {"held_images": self._held}
        unused = (
            ("gain_fractions", "extra_steps", "gain_fraction") if self.controller.hold == 1 else ()
        )
        return {name: view for name, view in views.items() if name not in unused}

    def _ranges(self, state: StageState) -> dict[str, tuple[Any, Any]]:
        controller, nothing = self.controller, len(self.learned.tries) - 1
        gain, weight = 1 << (controller.gain_bits - 1), 1 << (controller.weight_bits - 1)
        # More than its steps can gather would overflow a weight.
        steps = np.asarray(state.get("extra_steps", 0), np.int64) + 1
        gathered = np.minimum(steps << (controller.reward_bits - 1), gain)
        return {
            "tries": (0, 2 * controller.memory - 1),
            "extra_steps": (0, controller.hold - 1),
            "gains": (-gathered, gathered - 1),
            "gain_fractions": (0, (1 << KEPT_FRACTION_BITS) - 1),
            "later": (0, nothing + 1),
            "weights": (-weight, weight - 1),
            "random": (1, 2**32 - 1),
            "cursor": (0, nothing),
            "held_steps": (0, controller.hold),
            "gain": (-gain, gain - 1),
            "gain_fraction": (0, (1 << FRACTION_BITS) - 1),
            "action": (0, len(controller.actions) - 1),
            "output": (0, controller.output_count - 1),
            "held_count": (0, controller.images_at_once),
            "held_images": (0, nothing),
        }


def _settings(controller: ControllerSpec) -> fast.Array:
    settings = np.zeros(1, fast.SETTINGS)
    for name in "reliable", "hold", "look_ahead", "explore_chances":
        settings[name] = getattr(controller, name)
    settings["horizon_bits"] = controller.horizon.bit_length() - 1
    settings["hope"] = controller.hope_weight
    settings["curiosity"] = controller.as_weight(controller.curiosity)
    settings["largest_sensed"] = (1 << (controller.reward_bits - 1)) - 1
    settings["largest_gain"] = (1 << (controller.gain_bits + FRACTION_BITS - 1)) - 1
    settings["lowest_weight"] = -(1 << (controller.weight_bits - 1))
    return settings


def _innate(controller: ControllerSpec, images: tuple[str, ...]) -> fast.Innate:
    classes = list(controller.actions.values())
    widest = max(map(len, classes))
    return fast.Innate(
        weights=np.array([*controller.innate_weights(images), 0], np.int64),
        law=np.array([*controller.law_actions(images), -1], np.int64),
        quality_needed=np.array(controller.quality_needed, np.int64),
        outputs=np.array([(members * widest)[:widest] for members in classes], np.int64),
        class_sizes=np.array([len(members) for members in classes], np.int64),
        discount=np.array(controller.discount, np.int64).reshape(-1, 3),
    )
