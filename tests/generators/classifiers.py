"""Small classifiers, for tests of the model and of the hardware."""

from functools import partial

import neurochip
from tests.generators.choices import pick_with


def classifier(neurons=6, architecture="parallel", outputs=None, train_at=0, bus=None, **keys):
    """Neuron k spikes whenever input k has a pulse."""
    wiring = [
        {"name": f"n{k}", "train_at": train_at, "synapses": [{"from": f"x{k}"}]}
        for k in range(neurons)
    ]
    network = {"inputs": [f"x{k}" for k in range(neurons)], "neurons": wiring}
    network |= {"architecture": architecture} | ({"outputs": outputs} if outputs else {})
    tables = {"network": network, "classifier": {"classes": 3} | keys}
    return neurochip.parse({"name": "sample"} | tables | ({} if bus is None else {"bus": bus}))


def random_classifier(rng):
    pick = partial(pick_with, rng)
    neurons, folded = pick(1, 2, 5, 8, 19), pick(False, True)
    shuffled = [f"n{k}" for k in rng.permutation(neurons)[: rng.integers(1, neurons + 1)]]
    return classifier(
        neurons,
        "folded" if folded else "parallel",
        outputs=pick(None, None, shuffled),
        train_at=pick(0, 0, 3),
        **classifier_table(rng),
    )


def classifier_table(rng):
    pick = partial(pick_with, rng)
    return {
        "classes": pick(2, 3, 4, 7),
        "parts": pick(1, 1, 2, 3, 4, 9),
        "weight_bits": pick(2, 3, 6, 12),
        "margin": pick(0, 0.125, 1, 2, 5.625, 256),
        "unsure_below": pick(0, 1, 4),
        "lanes": pick(1, 2, 3, 5, 32),
    }
