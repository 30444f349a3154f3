import tomllib

import numpy as np
import pytest

import neurochip
from benchmarks.harness import example
from neurochip.chip_spec.network.templates import Bank, Layers, Random, Template, library


def build(text, inputs='["a", "b", "c"]'):
    return neurochip.parse(tomllib.loads(f'name = "t"\n[network]\ninputs = {inputs}\n{text}'))


def fire(entry, ticks=30, **pulses):
    """The (tick, output) of each spike of one innate entry."""
    spec = build(f"defaults.train_at = 0\nneurons = [{{ name = 'n', {entry} }}]")
    film = np.zeros((ticks, 3), int)
    for name, times in pulses.items():
        film[times, "abc".index(name)] = 1
    rows, columns = neurochip.open(spec).run(film).events()
    return [(t + 1, spec.network.output_names[c]) for t, c in zip(rows, columns, strict=True)]


def test_spatial():
    entry = "template = 'spatial', over = ['a', 'b'], without = 'c'"
    assert fire(entry, a=[1, 5, 9], b=[1, 6, 9], c=[9]) == [(2, "n")]


def test_succession_keeps_order_with_loose_timing():
    entry = "template = 'succession', within = 3"
    for a in range(3, 8):
        for b in range(3, 12):
            for c in range(3, 15):
                fits = 1 <= b - a <= 3 and 1 <= c - b <= 3
                assert fire(entry, a=[a], b=[b], c=[c]) == [(c + 1, "n")] * fits


def test_spatiotemporal():
    entry = "template = 'spatiotemporal', at = [0, 4, 9]"
    assert fire(entry, a=[2], b=[6], c=[11]) == [(12, "n")]
    assert fire(entry, a=[1], b=[7], c=[11]) == []
    assert fire(f"{entry}, jitter = 1", a=[1], b=[7], c=[11]) == [(13, "n")]


def test_a_bank_measures_an_interval():
    bank = "template = 'bank', longest = 8"
    assert fire(f"{bank}, over = ['a', 'b']", a=[3], b=[8]) == [(9, "n.5")]
    assert fire(f"{bank}, step = 3", a=[3], c=[8]) == [(9, "n.a.c.4")]
    assert fire(f"{bank}, over = 'a', repeats = 2", a=[0, 6, 12, 13]) == [(13, "n.6")]


def test_a_ring_holds_a_pulse_until_it_is_erased():
    spikes = fire("template = 'ring', over = 'a', length = 3, erase = 'b'", a=[1], b=[8])
    assert spikes == [(tick, f"n.{(tick - 2) % 3}") for tick in range(2, 9)]


def test_a_grid_over_levels(tmp_path):
    spec = build(
        """levels = [{ column = "x", edges = [0] }, { column = "v", edges = [-1, 1] }]
        neurons = [{ template = "grid", name = "cell", axes = ["x", "v"], train_at = 0 }]""",
        inputs="[]",
    )
    (tmp_path / "in.csv").write_text("x,v\n-3,0\n2,5\n")
    _, columns = neurochip.open(spec).run(neurochip.read_film(tmp_path / "in.csv", spec)).events()
    assert [spec.network.output_names[column] for column in columns] == ["cell.0.1", "cell.1.2"]


def test_random_layers_over_layers_are_seeded_and_alike_from_python():
    text = """outputs = ["net"]
    [[network.neurons]]
    template = "layers"
    name = "net"
    train_at = 3
    layers = [{ template = "random", size = 5, seed = 7 }, { template = "bank", longest = 2 }]"""
    network = build(text).network
    assert len(network.neurons) == 5 + 10 * 2 and len(network.outputs) == 20
    assert {n.train_at for n in network.neurons} == {3}
    assert {s.source for n in network.neurons[5:] for s in n.synapses} == set(network.sources[3:8])
    assert build(text.replace("7", "8")).network.neurons != network.neurons
    layers = [Random(name="net.1", size=5, seed=7), Bank(name="net.2", longest=2)]
    table = {"inputs": list("abc"), "neurons": [Layers(name="net", layers=layers, train_at=3)]}
    assert neurochip.parse({"name": "t", "network": table}).network.neurons == network.neurons


NESTED = """
[network.templates.echo]
parameters = ["after"]
[[network.templates.echo.neurons]]
name = "{name}"
synapses = [{ each = { k = "{range(2)}" }, from = "{over[0]}", delay = "{k * after}" }]

[network.templates.echoes]
optional = { count = 2 }
let = { last = "{count + 1}" }
[[network.templates.echoes.neurons]]
each = { i = "{range(1, last)}" }
template = "echo"
name = "{name}{i}"
after = "{round(1.5 * i)}"

[[network.neurons]]
template = "echoes"
name = "e"
over = "b"
count = 3
on_fire = "mask"
"""


def test_users_templates_nest():
    found = [
        (n.name, n.on_fire, [(s.source, s.delay) for s in n.synapses])
        for n in build(NESTED).network.neurons
    ]
    assert found == [(f"e{i}", "mask", [("b", 0), ("b", d)]) for i, d in [(1, 2), (2, 3), (3, 5)]]


def test_a_template_written_in_python():
    class Pairs(Template):
        def extent(self):
            return len(self.over), 2

        def neurons(self):
            for source in self.over:
                yield Bank(name=f"{self.name}.{source}", over=[source], longest=1)

    table = {"inputs": 2, "neurons": [Pairs(name="p")]}
    network = neurochip.parse({"name": "t", "network": table}).network
    assert network.output_names == ("p.x0.1", "p.x1.1")


def test_braces_in_a_plain_neuron_are_text():
    network = build("neurons = [{ name = '{a}', synapses = [{ from = 'a' }] }]").network
    assert network.output_names == ("{a}",)


@pytest.mark.parametrize("name", ["tone", "word", "shape", "pilot"])
def test_a_spec_survives_being_dumped_and_written(name, tmp_path):
    spec = example(name)
    assert neurochip.parse(spec.model_dump()).digest == spec.digest
    assert neurochip.load(neurochip.write_spec(spec, tmp_path / "a.toml")).digest == spec.digest


ONE = "name = 'n', synapses = [{ from = 'a' }]"
TWO = "{ template = 'random', name = 'r', size = 2 }"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"defaults.train_at = -1\nneurons = [{{ {ONE} }}]", "network.defaults.train_at = -1"),
        (f"defaults.need = 9\nneurons = [{TWO}]", "network.defaults.need = 9"),
        (f"defaults.gate = 'z'\nneurons = [{TWO}]", 'network.defaults.gate = "z"'),
        (f"defaults.trainat = 1\nneurons = [{TWO}]", "did you mean 'train_at'"),
        (f"neurons = [{TWO}, {{ {ONE}, need = 2 }}]", "network.neurons[1].need = 2"),
        (f"neurons = [{TWO}, {TWO}]", 'network.neurons[1].name = "r.0": is used twice'),
        ("neurons = [{ template = 'rnig', name = 'r' }]", "did you mean 'ring'"),
        ("neurons = [{ template = 'ring', name = 'r' }]", "neurons[0].length: is required"),
        ("neurons = [{ template = 'spatial', name = 's', over = 'z' }]", 'neurons[0].over = "z"'),
        (NESTED.replace("k * after", "k - after"), "echo.neurons[0].synapses[0].delay = -2"),
        (NESTED.replace("k * after", "k * aftr"), "did you mean 'after'"),
        (NESTED.replace("count = 3", "cuont = 3"), "neurons[0].cuont = 3: unknown key"),
        (NESTED.replace('"echo"', '"echoes"'), "uses itself: echoes > echoes"),
        (NESTED.replace("k * after", "__import__('os').getpid()"), "only these are allowed"),
        (NESTED.replace("k * after", "over.__class__"), "only these are allowed"),
        (NESTED.replace("k * after", "9 ** 9 ** 9"), "range"),
        (NESTED.replace("k * after", "over * 999999999"), "arithmetic takes numbers"),
        (NESTED.replace("count = 3", "count = 1000000000000"), "is the limit"),
    ],
)
def test_an_error_names_the_place_where_it_was_written(text, message):
    with pytest.raises(neurochip.InputError) as error:
        build(text)
    assert message in str(error.value)


def tower(levels, copies):
    text = "neurons = [{ template = 't0', name = 'n' }]\n"
    for level in range(levels):
        inner = f"'t{level + 1}'" if level < levels - 1 else "'random', size = 1"
        uses = ", ".join(f"{{ template = {inner}, name = '{{name}}{i}' }}" for i in range(copies))
        text += f"templates.t{level}.neurons = [{uses}]\n"
    return text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tower(16, 1), "nest at most 16 deep"),
        (tower(12, 10), "1,000,000,000,000 neurons"),
        (
            "neurons = [{ template = 'random', name = 'n', size = 250000, synapses = 99 }]",
            "synapses",
        ),
        (f"neurons = [{{ template = 'grid', name = 'n', axes = {[list('abc')] * 30} }}]", "limit"),
    ],
)
def test_limits_are_checked_before_anything_is_made(text, message, monkeypatch):
    for template in library.LIBRARY.values():
        monkeypatch.setattr(template, "neurons", lambda _: pytest.fail("expanded"))
    with pytest.raises(neurochip.InputError, match=message):
        build(text)


def test_nesting_up_to_the_limit():
    assert len(build(tower(15, 1)).network.neurons) == 1


def test_random_inverts_the_last_synapses_and_changes_nothing_else():
    def wired(**keys):
        use = {"template": "random", "name": "r", "size": 20, "synapses": 5} | keys
        spec = neurochip.parse({"name": "r", "network": {"inputs": list("abc"), "neurons": [use]}})
        return [neuron.synapses for neuron in spec.network.neurons]

    for plain, mixed in zip(wired(), wired(inverted=2), strict=True):
        assert mixed == (*plain[:3], *(s.replace(invert=True) for s in plain[3:]))
    with pytest.raises(neurochip.InputError, match=r"inverted.*must not exceed synapses \(5\)"):
        wired(inverted=6)
