from functools import partial
from itertools import product

import numpy as np
import pytest

import neurochip
from neurochip.flow.verification import file_stimulus

U = "?"
TABLES = {  # A row for each first argument, in the order 1, 0, ?.
    "and": ["10?", "000", "???"],
    "or": ["111", "10?", "???"],
    "implies": ["101", "111", "???"],
}
IMAGES = ["p", "q", "never"]
FORMULAS = {
    f"{a}_{operator}_{b}": (f"{a} {operator} {b}", (operator, a, b), 1)
    for operator in TABLES
    for a, b in product(["p", "never"], ["q", "never"])
} | {
    "negation": ("not p", ("not", "p"), 1),
    "inputs": ("a implies 'b'", ("implies", "a", "b"), 1),
    "tight": ("p or not q and never", ("or", "p", ("and", ("not", "q"), "never")), 2),
    "right": ("p implies q implies a", ("implies", "p", ("implies", "q", "a")), 2),
}
FORMULAS["deep"] = (
    "not (tight and q) or p",
    ("or", ("not", ("and", FORMULAS["tight"][1], "q")), "p"),
    4,
)


def evaluate(tree, values):
    if isinstance(tree, str):
        return values[tree]
    a, *b = ("10?".index(evaluate(part, values)) for part in tree[1:])
    return "01?"[a] if tree[0] == "not" else TABLES[tree[0]][a][b[0]]


def spec_of(formulas, **keys):
    neurons = [
        {"name": "p", "synapses": [{"from": "a"}], "train_at": 9},
        {"name": "q", "synapses": [{"from": "b", "stretch": 2}], "train_at": 20, "gate": "g"},
        {"name": "never", "synapses": [{"from": "a"}, {"from": "a", "invert": True}]},
    ]
    network = {"inputs": ["a", "b", "g"], "neurons": neurons, "formulas": formulas}
    return neurochip.parse({"name": "algebra", "network": network | keys})


FILM = np.random.default_rng(0).random((200, 3)) < 0.5
TEXTS = {name: text for name, (text, _, _) in FORMULAS.items()}


def test_every_entry_of_the_tables_at_the_stated_latency():
    spec, seen = spec_of(TEXTS), set()
    chip, outputs, history = neurochip.open(spec), [{}], []
    for pulses in FILM:
        values = {name: str(int(bit)) for name, bit in zip("abg", pulses, strict=True)}
        for name, formed in zip(IMAGES, chip.trained, strict=False):
            values[name] = str(outputs[-1][name]) if formed else U
        history.append(values)
        outputs.append(dict(zip(spec.network.output_names, chip.run([pulses])[0], strict=True)))
    for name, (_, tree, latency) in FORMULAS.items():
        for values, later in zip(history, outputs[latency:], strict=False):
            rails = {"1": (1, 0), "0": (0, 1), U: (0, 0)}[evaluate(tree, values)]
            assert (later[name], later[f"{name}.false"]) == rails, name
            if tree[0] in TABLES and tree[1] in IMAGES and tree[2] in IMAGES:
                seen.add((tree[0], values[tree[1]], values[tree[2]]))
    assert len(seen) == 27


@pytest.mark.parametrize("architecture", ["parallel", "folded"])
def test_the_hardware_agrees_on_the_same_film(architecture, tmp_path):
    np.save(tmp_path / "film.npy", FILM)
    spec = spec_of(TEXTS, architecture=architecture)
    report = neurochip.cosimulate(spec, stimulus=partial(file_stimulus, tmp_path / "film.npy"))
    assert report.mismatches == 0 and report.ticks >= len(FILM)


def test_only_images_and_rails_are_outputs():
    assert spec_of({"f": "p and q or a"}).network.output_names == (*IMAGES, "f", "f.false")
    assert spec_of({"f": "p"}, outputs=["p.formed"]).network.output_names == ("p.formed",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p and", "expected a name"),
        ("p q", "expected and, or or implies"),
        ("(p", r"expected \)"),
        ("nevr", "did you mean 'never'"),
        ("f", "earlier formula"),
        ("(" * 500, "limited to 256"),
        ("(" * 256, "expected a name"),
        (3, "must be text"),
    ],
)
def test_a_bad_formula(text, message):
    with pytest.raises(neurochip.InputError, match=f"network.formulas.f.*{message}"):
        spec_of({"f": text})
