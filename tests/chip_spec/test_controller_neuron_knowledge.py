"""A knowledge base of real neurons forms the statements that the sparse one does."""

import numpy as np
import pytest

import neurochip
from neurochip.sim.environments import make_environment
from tests.generators.controller_specs import GARDEN, plain

IMAGES, ACTIONS = ["dry", "wet", "rot"], ["wait", "water"]


@pytest.mark.parametrize("train_at", [1, 5, 20])
def test_both_form_the_same_statements(train_at):
    spec = plain(IMAGES, GARDEN, actions=ACTIONS, memory=256, explore=0.7)
    controller, garden, film = neurochip.open(spec), make_environment(spec), []
    for episode in range(4):
        seen, reward = garden.reset(seed=episode)[0], 0
        for step in range(50):
            output = controller.step(seen, reward, start=step == 0).output
            film.append([*seen, output == 0, output == 1, step == 0])
            seen, reward, *_ = garden.step(output)

    use = {"template": "knowledge", "name": "k", "actions": ACTIONS, "start": "start"}
    table = {"inputs": [*IMAGES, *ACTIONS, "start"], "neurons": [use | {"train_at": train_at}]}
    network = neurochip.open(neurochip.parse({"name": "statements", "network": table}))
    network.run(np.array(film, np.uint8))
    state = network.engine.state()["network"]
    counts = zip(network.spec.network.output_names, state["counts"], strict=True)
    by_neurons = {name: count for name, count in counts if count}

    sparse = {}
    for s in controller.knowledge().statements():
        effect = "displaces" if s.effect == "displaces" else f"then.{s.other.lower()}"
        sparse[f"k.{s.image.lower()}.{s.action}.{effect}"] = min(s.times, train_at)
    assert by_neurons == sparse
    assert 5 <= sum(count == train_at for count in sparse.values()) < 24
