"""The error rule: what `weight_bits` and `margin` are worth, and what a class met late costs.

All on `mnist_train.npz`: one pass over its first 20,000 pictures, tested on its last 5,000.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, data_set, main
from neurochip.golden_model.chain import ModelChain, model_of

LESSONS, TESTS, LATE_LESSONS, LATE_CLASS = 20_000, 5_000, 100, 9
RULES = (4, 0.5), (5, 1), (6, 0), (6, 0.5), (6, 2), (6, 8), (8, 4)
_AT_ONCE = 500


def spec_of(**keys: float) -> neurochip.Spec:
    encoder = {"type": "pixels", "height": 28, "width": 28, "levels": [80]}
    patterns = {"template": "random", "name": "pattern", "size": 256, "train_at": 0}
    return neurochip.parse(
        {
            "name": "rule",
            "encoder": encoder | {"window": [8, 8], "regions": [4, 4]},
            "network": {"neurons": [patterns | {"synapses": 7, "inverted": 4, "max_delay": 7}]},
            "classifier": {"classes": 10} | keys,
        }
    )


def figures(data: Path | None) -> Iterator[Figure]:
    if not (path := data_set(data, "mnist_train.npz")):
        return
    with np.load(path) as archive:
        x, y = archive["x"], archive["y"]
    lessons, tests = np.arange(LESSONS), np.arange(len(x) - TESTS, len(x))

    def right(model: ModelChain, chosen: np.ndarray, learn: bool = False) -> np.ndarray:
        answers, area = [], x[0].size
        for some in np.split(chosen, range(_AT_ONCE, len(chosen), _AT_ONCE)):
            words = {
                "pixel": x[some].ravel(),
                "end": np.tile(np.arange(area) == area - 1, len(some)),
                "label": y[some].astype(np.uint16).repeat(area),
                "learn": np.full(area * len(some), learn),
            }
            answers.append(model.process(words)["predicted"][area - 1 :: area].copy())
        return 100.0 * (np.concatenate(answers) == y[chosen])

    for bits, margin in RULES:
        model = model_of(spec_of(weight_bits=bits, margin=margin))
        right(model, lessons, learn=True)
        yield Figure(f"weight_bits = {bits}, margin = {margin}", right(model, tests).mean(), "%")

    old, late = lessons[y[lessons] != LATE_CLASS], lessons[y[lessons] == LATE_CLASS][:LATE_LESSONS]

    def mixed(share: int) -> np.ndarray:
        return np.column_stack([late, old[: share * len(late)].reshape(-1, share)]).ravel()

    right(early := model_of(spec_of()), old, learn=True)
    for name, lesson in (
        ("not taught", late[:0]),
        ("taught alone", late),
        ("with an old example after each", mixed(1)),
        ("with nine old examples after each", mixed(9)),
    ):
        model = model_of(spec_of(), early.state())
        right(model, lesson, learn=True)
        named, is_late = right(model, tests), y[tests] == LATE_CLASS
        yield Figure(f"a late class {name}: itself", named[is_late].mean(), "%")
        yield Figure(f"a late class {name}: the others", named[~is_late].mean(), "%")


if __name__ == "__main__":
    main(figures)
