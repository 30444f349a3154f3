import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import neurochip


def pair(alphabet, delays):
    template = {"template": "automaton", "name": "b", "delays": delays, "replay": "go"}
    outputs = [f"b.{symbol}" for symbol in alphabet]
    network = {"inputs": [*alphabet, "go"], "neurons": [template], "outputs": outputs}
    tables = {"network": network}, {"automaton": {"alphabet": alphabet, "delays": delays}}
    return [neurochip.open(neurochip.parse({"name": "memory"} | table)) for table in tables]


def steps(network, inputs, delays, *, learn):
    """A step for each of `inputs`, by number. Returns the symbols that fired in each."""
    period = 4 * delays + 1
    pulses = np.zeros((len(inputs), period, len(network.network.inputs)), np.uint8)
    pulses[np.arange(len(inputs)), 0, inputs] = 1
    network.reset()
    spikes = np.asarray(network.run(pulses.reshape(-1, pulses.shape[2]), learn=learn))
    return [np.nonzero(step)[1].tolist() for step in spikes.reshape(len(inputs), period, -1)]


def test_the_neurons_replay_the_lecture_example():
    network, _ = pair("abcdr", 3)
    steps(network, ["abcdr".index(c) for c in "abracadabra"], 3, learn=True)
    fired = steps(network, [0, 1, 4, *[5] * 8], 3, learn=True)
    assert "".join("abcdr"[symbol] for [symbol] in fired) == "abracadabra"


@settings(max_examples=30)
@given(st.integers(1, 6), st.integers(1, 5), st.integers(0, 2**32))
def test_the_neurons_recall_as_the_printed_automaton_wherever_one_symbol_leads(n, delays, seed):
    rng = np.random.default_rng(seed)
    network, printed = pair("abcdef"[:n], delays)
    text = rng.integers(n, size=rng.integers(2, 3 * n + 3)).tolist()
    assert steps(network, text, delays, learn=True) == [[symbol] for symbol in text]
    printed.learn(text)
    for cue in text[:delays], text[1:3], *rng.integers(n, size=(3, delays)).tolist():
        heard = list(cue)
        for fired in steps(network, [*cue, *[n] * 8], delays, learn=False)[len(cue) :]:
            scores = printed.scores(heard)
            assert fired == np.flatnonzero((scores == scores.max()) & (scores > 0)).tolist()
            if len(fired) != 1:
                break
            assert fired == printed.recall(heard, 1).tolist()
            heard += fired
