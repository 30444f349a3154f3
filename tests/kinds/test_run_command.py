import csv
import io

import numpy as np
import pytest
import soundfile

import neurochip
from benchmarks.harness import EXAMPLES
from neurochip.chip_spec.network.layering import settling_ticks
from neurochip.formats import film as film_module
from neurochip.formats import table
from neurochip.golden_model.network.spikes import Spikes
from neurochip.kinds.network.listing import events_of

PAIR = """name = "pair"
[network]
inputs = ["a", "b"]
[[network.neurons]]
name = "ab"
train_at = 2
on_fire = "mask"
synapses = [{ from = "a", delay = 2, stretch = 3 }, { from = "b", stretch = 3 }]
"""
EVENTS = [(0, "a"), (2, "b"), (10, "a"), (12, "b"), (20, "a"), (22, "b")]
SPIKES = "tick,neuron\n4,ab\n13,ab\n15,ab\n23,ab\n25,ab\n"
RASTER = np.array([[(t, name) in EVENTS for name in "ab"] for t in range(23)], int)


def rows(form, items):
    return "".join(form.format(*item) + "\n" for item in items)


@pytest.fixture
def run(cli, tmp_path):
    def run(text, *flags, spec=PAIR, name="in.csv"):
        (tmp_path / "chip.toml").write_text(spec, encoding="utf-8")
        if text is not None:
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("run", "chip.toml", name, *flags)

    return run


def network(**keys):
    neurons = [{"template": "random", "name": "n", "size": 1}]
    return neurochip.parse({"name": "t", "network": {"neurons": neurons} | keys})


@pytest.mark.parametrize(
    "text",
    [
        "tick,input\n" + rows("{},{}", EVENTS),
        "\ufeffTick;INPUT\r\n" + rows("{};{}\r", EVENTS[::-1]),
        "My run, day 2\n\ntick, input\n\n" + rows("{}, {}\n,", EVENTS),
        "input\tnote\ttick\n" + rows('"{1}"\t"two\nlines"\t{0}.0', EVENTS),
        "tick,input\n" + rows("{},{}\ntick,input", EVENTS * 2).upper().replace("TICK,INPUT", ""),
        "tick,neuron\n" + rows("{},{}", EVENTS).rstrip(),
        rows("{},{}", EVENTS),
        "a,b\n" + rows("{},{}", RASTER),
        ",B,A\n" + rows("7,{1},{0}", RASTER.astype(bool)),
        rows("{:.18e},{:.18e}", RASTER),
        "tick,a,b\n" + rows("{},{},{}", [(t, *row) for t, row in enumerate(RASTER) if any(row)]),
    ],
)
@pytest.mark.parametrize("chunk_cells", [4, 1000])
def test_the_worked_example_however_it_is_saved(run, text, chunk_cells, monkeypatch):
    monkeypatch.setattr(table, "_CHUNK_CELLS", chunk_cells)
    assert run(text).out == SPIKES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("tick,input\n0,a\n\n1,c\n", "line 4: input = 'c' is no input"),
        ("tick,input\n-1,a\n", "whole number from 0"),
        ("tick,input\n1.5,a\n", "whole number from 0"),
        ("tick;input\n1.000;a\n", "ambiguous"),
        (f"tick,input\n{10**30},a\n", "4,294,967,295"),
        ("tick,input\n1,a,2\n", "has 3 cells"),
        ('tick,input\n1,"a\n', "not CSV"),
        ("a,b\n0,1\n2,0\n", "line 3: a = '2' must be 0 or 1"),
        ("a,c\n0,1\n", "lacks b"),
        ("a,b,a\n0,1,1\n", "two columns for a"),
        ("what,a,b\nx,0,1\nTotal,0,1\n", "line 3: 'Total,0,1'"),
        ("tick,input\n0,a\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_table_is_refused_before_any_output(run, text, cause):
    outcome = run(text)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_row_that_equals_a_numeric_header_is_data(tmp_path):
    (path := tmp_path / "in.csv").write_text("0,1\n0,1\n\n1,0\n")
    film = neurochip.read_film(path, network(inputs=["0", "1"]))
    assert np.asarray(film).tolist() == [[0, 1], [1, 0]]


def test_npy_files(run, tmp_path):
    np.save(tmp_path / "in.npy", np.asfortranarray(RASTER.astype(float)))
    assert run(None, name="in.npy").out == SPIKES
    whole = (tmp_path / "in.npy").read_bytes()
    assert "truncated" in run(whole[:-9], name="in.npy").err
    for array, cause in (RASTER * 2, "[0, 0] is 2"), (RASTER.T, "(ticks, 2)"), ([{}], "not a .npy"):
        np.save(tmp_path / "in.npy", array)
        assert cause in run(None, name="in.npy").err


def test_ticks_json_summary_and_state(run):
    events = "tick,input\n" + rows("{},{}", EVENTS)
    assert run(events, "--ticks", 13).out == "tick,neuron\n4,ab\n13,ab\n"
    assert run(events, "--summary").out.splitlines()[1] == "ab,5,4,25"
    assert run(events, "--no-learn", "--json").json == {
        "spikes": [],
        "ticks": 27,
        "totals": {"ab": 0},
    }
    spikes = run(events, "--json", "--save", "s").json["spikes"]
    assert spikes == [{"tick": tick, "neuron": "ab"} for tick in (4, 13, 15, 23, 25)]
    assert run(events, "--state", "s", "--ticks", 5).out == "tick,neuron\n3,ab\n5,ab\n"


def test_a_run_outlasts_every_layer(run):
    spec = """name = "deep"
[network]
inputs = ["a"]
defaults = { train_at = 0 }
neurons = [
  { name = "top", synapses = [{ from = "low", delay = 70 }] },
  { name = "low", synapses = [{ from = "a", delay = 9 }] },
]"""
    assert run("tick,input\n5,a\n", spec=spec).out == "tick,neuron\n15,low\n86,top\n"


def test_loops_do_not_make_a_run_endless():
    ring = {"template": "ring", "name": "r", "length": 50}
    assert 50 <= settling_ticks(network(inputs=1, neurons=[ring]).network) <= 100
    tangle = {"template": "random", "name": "n", "size": 3000, "recurrent": True}
    assert 16 < settling_ticks(network(inputs=8, neurons=[tangle]).network) < 3000


def test_shuffled_events_cross_chunks_and_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_CHUNK_CELLS", 100)
    monkeypatch.setattr(film_module, "BLOCK_CELLS", 1)
    rng = np.random.default_rng(0)
    raster = rng.random((1000, 3)) < 0.3
    (path := tmp_path / "in.csv").write_text(
        "tick,input\n" + rows("{},x{}", rng.permutation(np.argwhere(raster)))
    )
    blocks = [block for _, block in neurochip.read_film(path, network(inputs=3)).blocks(1000)]
    assert len(blocks) > 10
    assert np.array_equal(np.concatenate(blocks), raster)


@pytest.mark.parametrize("name", ["=1+1", 'say "да", twice', "@x"])
def test_names_stay_text_in_csv_and_can_be_read_back(run, name, tmp_path):
    out = run("tick,input\n" + rows("{},{}", EVENTS), spec=PAIR.replace('"ab"', f"'{name}'")).out
    cell = list(csv.reader(io.StringIO(out)))[1][1]
    assert cell.removeprefix("'") == name and cell[0] not in "=@"
    (tmp_path / "out.csv").write_text(out, encoding="utf-8")
    assert neurochip.read_film(tmp_path / "out.csv", network(inputs=[name])).pulses == 5


@pytest.mark.parametrize(
    "text",
    ["t,Té\n0,9.5\n1,30\n2,\n3,31.5\n4,32\n", "t;te\u0301\n0;9,5\n1;30\n2;NA\n3;31,5\n4;32\n"],
)
def test_measurements(tmp_path, text):
    levels = [
        {"column": "té", "name": "band", "edges": [10, 31.5]},
        {"column": "té", "name": "hot", "at_least": 30, "pulse": "entering"},
    ]
    (path := tmp_path / "in.csv").write_text(text, encoding="utf-8")
    film = np.asarray(neurochip.read_film(path, network(levels=levels)))
    assert film.T.tolist() == [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 0, 1, 1], [0, 1, 0, 1, 0]]


@pytest.mark.parametrize("text", ['t,v\n0,"1,234"\n', "t;v\n0;1,5\n1;1.234\n"])
def test_a_doubtful_decimal_mark_is_refused(tmp_path, text):
    (path := tmp_path / "in.csv").write_text(text)
    with pytest.raises(neurochip.InputError, match="ambiguous"):
        neurochip.read_film(path, network(levels=[{"column": "v", "below": 2}]))


@pytest.mark.parametrize("text", ["ёж ax ё", "\ufeff\r\n Е\u0308Ж,  AX\r\n\r\nё.\r\n"])
@pytest.mark.parametrize("block", [1, 100])
def test_letters(tmp_path, text, block, monkeypatch):
    monkeypatch.setattr("neurochip.chip_spec.text._PIECE_LENGTH", block)
    monkeypatch.setattr("neurochip.chip_spec.text.MAX_TOKEN_LENGTH", 1)  # Or all is one piece.
    (path := tmp_path / "in.txt").write_bytes(text.encode())
    film = np.asarray(neurochip.read_film(path, network(inputs=["ё", "ж", "a", "space"])))
    assert "".join("ёжa_"[row.argmax()] if row.any() else "." for row in film) == "_ёж_a._ё_"


@pytest.mark.parametrize(
    ("rate", "subtype", "channels", "container"),
    [
        (44_100, "PCM_16", 1, "WAV"),
        (48_000, "PCM_24", 2, "WAVEX"),
        (8_000, "PCM_U8", 1, "WAV"),
        (8_000, "ULAW", 1, "WAV"),
        (96_000, "FLOAT", 6, "RF64"),
    ],
)
def test_tone_names_each_semitone(tmp_path, rate, subtype, channels, container):
    spec, rng = neurochip.load(EXAMPLES / "tone/chip.toml"), np.random.default_rng(0)
    for note in range(9, 21):
        wave = np.sin(2 * np.pi * 440 * 2 ** ((note - 9) / 12) * np.arange(rate // 4) / rate)
        noisy = 0.2 + 0.3 * wave[:, None] + rng.normal(0, 0.05, (len(wave), channels))
        soundfile.write(tmp_path / "a.wav", noisy, rate, subtype, format=container)
        totals = neurochip.open(spec).run(neurochip.read_film(tmp_path / "a.wav", spec)).totals()
        assert totals[note % 12] == totals.sum() > 50


def test_crossings_fall_on_their_ticks_and_silence_has_none(tmp_path):
    spec = network(sound={"falling": "down", "tick_rate": 1000})
    wave = np.r_[np.sin(2 * np.pi * np.arange(400_000) / 480) / 2, np.zeros(80_000)]
    soundfile.write(tmp_path / "a.wav", wave, 48_000)
    film = np.asarray(neurochip.read_film(tmp_path / "a.wav", spec))
    rising, falling = (np.flatnonzero(column[100:8000]) for column in film.T)
    assert set(np.diff(rising)) == {10} and set(abs(rising - falling)) == {5}
    assert len(film) == 10_000 and not film[8500:].any()


def test_bad_sounds(run):
    assert "[network.sound]" in run(b"RIFF", name="a.wav").err
    spec = (EXAMPLES / "tone/chip.toml").read_text()
    assert "cannot read it as sound" in run(b"RIFF", name="a.wav", spec=spec).err


def spikes_of(cli, example, film):
    result = cli("run", EXAMPLES / example / "chip.toml", EXAMPLES / example / film, "--json").json
    return [(spike["tick"], spike["neuron"]) for spike in result["spikes"]]


def test_the_examples_do_what_their_comments_say(cli):
    notes = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"]
    heard = {(tick // 2400, name) for tick, name in spikes_of(cli, "tone", "input.wav")}
    assert heard == set(enumerate(notes))
    words = [name for _, name in spikes_of(cli, "word", "input.txt")]
    assert words == ["cat", "dog", "cat", "cat", "dog", "cat", "dog"]
    with (EXAMPLES / "shape/input.csv").open() as file:
        shown = [row["shown"].removeprefix("damaged ") for row in csv.DictReader(file)]
    wanted = [(t + 1, name) for t, name in enumerate(shown) if t >= 9 and t not in (24, 25)]
    assert spikes_of(cli, "shape", "input.csv") == wanted


def test_a_file_plays_alike_in_hardware(cli):
    files = EXAMPLES / "word/chip.toml", EXAMPLES / "word/input.txt"
    report = cli("cosim", *files, "--json").json
    assert (report["mismatches"], report["coverage"]["spikes"]) == (0, 7)
    assert cli("run", *files, "--engine", "cxxrtl").out == cli("run", *files).out


def test_a_wide_block_is_unpacked_in_parts_that_keep_every_spike_in_order():
    raster, rng = np.zeros((700, 40_000), np.uint8), np.random.default_rng(0)
    raster[rng.integers(700, size=5000), rng.integers(40_000, size=5000)] = 1
    parts = list(events_of([(1000, Spikes.of(raster))]))
    assert len(parts) > 1
    assert np.array_equal(np.hstack(parts).T, np.argwhere(raster) + np.array([1001, 0]))
