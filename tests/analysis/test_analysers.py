import base64
import math
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import neurochip
from benchmarks.harness import EXAMPLES, example
from benchmarks.network.patterns import PREDICTED, false_image_times
from neurochip.analysis import diagrams, recording
from neurochip.formats.reading import read_film
from tests.generators.networks import random_network


def single(name="n", source="a", **keys):
    neuron = {"name": name, "synapses": [{"from": source}]} | keys
    return neurochip.parse({"name": "t", "network": {"inputs": [source], "neurons": [neuron]}})


@pytest.mark.parametrize("seed", range(12))
def test_the_analysis_agrees_with_a_run_tick_by_tick(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "_SAMPLES", 7)
    rng = np.random.default_rng(seed)
    spec = random_network(rng, "parallel")
    spec = spec.replace(network=spec.network.replace(outputs=None))
    chip, film = neurochip.open(spec), rng.random((200, len(spec.network.inputs))) < 0.3
    chip.run(film[-5:])
    chip.save(tmp_path / "s")
    trained, spikes = [chip.trained], 0
    for pulses in film:
        spikes += chip.run([pulses]).totals()
        trained.append(chip.trained)
    rows = neurochip.analyse(spec, film, state=tmp_path / "s", ticks=len(film)).neurons()
    when = [int(column.argmax()) if column.any() else None for column in np.array(trained).T]
    assert [row["trained_at"] for row in rows] == when
    assert [row["spikes"] for row in rows] == spikes.tolist()
    assert [row["count"] for row in rows] == chip.counts.tolist()


@pytest.mark.parametrize("seed", range(12))
def test_the_latches_in_a_timing_diagram_explain_its_hits(seed):
    rng = np.random.default_rng(seed)
    spec = random_network(rng, "parallel")
    film = read_film(rng.random((150, len(spec.network.inputs))) < 0.3, spec)
    neuron = spec.network.neurons[index := int(rng.integers(len(spec.network.neurons)))]
    trace = recording.Probe(spec, None, True).trace(film, index, 90, 150)
    active = sum(diagrams._latch(neuron, synapse, trace).astype(int) for synapse in neuron.synapses)
    if neuron.on_fire == "mask":
        active[trace.hit & (trace.count >= neuron.train_at)] = 0
    need = np.array(neuron.need)[np.minimum(trace.count, len(neuron.need) - 1)]
    assert np.array_equal((active >= need)[:-1], trace.hit[1:])


def test_a_pattern_is_told_in_terms_of_the_inputs(cli):
    files = EXAMPLES / "word/chip.toml", EXAMPLES / "word/input.txt"
    result = cli("analyse", *files, "--json", "--figures", "f", "--neuron", "cat").json
    cat = next(row for row in result["neurons"] if row["name"] == "cat")
    assert (cat["pattern"], cat["spikes"]) == ("c at -5..-3; a at -3..-2; t at -1", 4)
    assert len(result["files"]) == 6
    assert "did you mean 'dog'" in cli("analyse", *files, "--neuron", "dgo").err


def test_the_report_is_whole_and_keeps_names_as_text(monkeypatch):
    monkeypatch.setattr(recording, "_EXACT_SPIKES", 5)
    name = "<script>$\\x$ 名"
    analysis = neurochip.analyse(single(name, '_"><b>'), np.ones((50, 1)), noise=0.1)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(page := analysis.report())
    assert name in texts and not {"script", "b", "link"} & {tag for tag, _ in tags}
    images = [attributes["src"] for tag, attributes in tags if tag == "img"]
    drawn = [ElementTree.fromstring(base64.b64decode(src.split(",")[1])) for src in images]
    assert len(drawn) == 6 and sum(name in "".join(svg.itertext()) for svg in drawn) == 5
    assert not re.search("https?:", page)
    assert page._repr_html_().startswith("<iframe") and "<svg" in analysis.raster()._repr_svg_()


def test_a_report_without_a_film():
    page = neurochip.analyse(example("shape")).report()
    assert "no nw at -1" in page and page.count("<img") == 2


@pytest.mark.parametrize(
    "label", ["3 exact pulses", "4 windows of 3", "falling need, leak 100", "mask"]
)
def test_the_time_to_a_false_image_matches_simulation(label):
    predicted, simulated = false_image_times(*PREDICTED[label])
    assert predicted == pytest.approx(simulated, rel=0.12)


def test_false_images_where_the_answer_is_known():
    assert neurochip.false_images(single(), 0.001).first == pytest.approx(8000, rel=0.01)
    assert neurochip.false_images(single(), 1).first == pytest.approx(8)
    assert neurochip.false_images(single(), 0).first == math.inf
    assert math.isnan(neurochip.false_images(single(train_at=0), 0.1).first)
    neurons = [{"name": f"n{i}", "synapses": [{"from": f"x{i}"}], "train_at": 1} for i in (0, 1)]
    two = neurochip.parse({"name": "t", "network": {"inputs": 2, "neurons": neurons}})
    times = neurochip.false_images(two, [0.001, 0.003])
    assert [times.first, *times.ticks] == pytest.approx([250, 1000, 333], rel=0.01)
