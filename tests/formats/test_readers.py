"""No row is dropped, shifted or invented in silence."""

import os
import threading
from datetime import datetime, timedelta

import numpy as np
import pytest
import soundfile

import neurochip
from neurochip.formats import table, table_films
from neurochip.formats.table import Table
from neurochip.kinds.network.answers import read_labels

HOT = {"column": "temp", "name": "hot", "at_least": 90}
HEAT = {"levels": [HOT, HOT | {"name": "rise", "pulse": "entering"}]}
LETTERS = {"inputs": ["a", "b"]}
SOUND = {"sound": {}}
TONE = np.sin(np.arange(4000) * 2 * np.pi * 440 / 8000) / 2


def network(keys):
    neurons = [{"template": "random", "name": "n", "size": 1}]
    return neurochip.parse({"name": "t", "network": {"neurons": neurons} | keys})


def pulses(source, keys):
    """The ticks of each input."""
    film = np.asarray(neurochip.read_film(source, network(keys)))
    return [np.flatnonzero(column).tolist() for column in film.T]


@pytest.fixture(params=[2, 1000])
def file(request, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_CHUNK_CELLS", request.param)
    monkeypatch.setattr(table_films, "_BLOCK_CELLS", 16 * request.param)

    def file(text, name="in.csv"):
        (tmp_path / name).write_text(text.replace("¶", "\n") + "\n", encoding="utf-8")
        return tmp_path / name

    return file


@pytest.fixture
def pipe(tmp_path):
    def pipe(content):
        os.mkfifo(path := tmp_path / "pipe")
        threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
        return path

    return pipe


@pytest.mark.parametrize(
    "text",
    [
        "temp¶20¶¶95¶96¶¶20",
        "temp,p¶20,1¶95,1¶96,1¶NaN,NaN¶,¶,",
        "; columns: p, temp¶Rate,500 Hz¶temp,p¶degC,bar¶float,int¶20,1¶# a, b¶95,1¶96,1¶20,1",
        "Columns: p,temp¶temp,p¶20,1¶95,1¶temp,p¶96,1¶20,1",
        "# temp,p¶20,1¶95,1¶96,1¶20,1",
        "id,temp¶#1,20¶#2,95¶#3,96¶#4,20",
        "tick,temp¶3,20¶2,96¶1,95¶0,20",
        "Time [ms];temp¶ms;°C¶-0,5;20¶0,5;96¶;¶0;95¶1;20",
        "time,temp¶0,20¶1.02,95¶1.99,96¶3,20",
        "at,temp¶2024-04-01,20¶2024-03-01,96¶2024-02-01,95¶2024-01-01,20",
        "date,temp¶02/01/2024,20¶01/01/2024,96¶31/12/2023,95¶30/12/2023,20",
        "date,temp¶1/1/24,20¶1/2/24,95¶1/3/24,96¶1/4/24,20",
        "date,time,temp¶2024-01-01,11:00 PM,20¶2024-01-02,12:00 AM,95¶2024-01-02,1:00 AM,96",
        "time,temp¶2024-01-01T00:00:02Z,96¶2024-01-01T00:00:01Z,95¶2024-01-01T00:00:00Z,20",
        "time,temp¶2024-10-27T01:00+02,20¶2024-10-27T02:00+02,95¶2024-10-27T02:00+01,96",
    ],
)
def test_measurements_however_they_are_saved(file, text):
    assert pulses(file(text), HEAT) == [[1, 2], [1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("temp,p¶20,1¶,¶,¶95,1", "line 3: a row of empty cells"),
        ('temp¶20¶""¶95', "line 3: a row of empty cells"),
        ("day,temp¶1,85¶2,80¶Total,165¶Count,2", "line 4: 'Total,165'"),
        ("day,temp¶Mon,85¶Tue,80¶Total,165¶Count,2", "line 4: 'Total,165'"),
        ("day,temp¶1,85¶2,80¶Summe,165¶3,1", "line 4: 'Summe,165'"),
        ("day,temp¶1,85¶2,80¶,165", "line 4: ',165'"),
        ("day,temp¶Mon,ERR¶Tue,95", "line 2: temp = 'ERR'"),
        ("temp¶95C¶20", "line 2: temp = '95C'"),
        ("1,95¶day,temp¶2,20", "line 2: the header stands below line 1"),
        ("time,temp¶0,1¶1,1¶2,1¶5,1", "line 5: the time column 'time' is uneven.*tick_length = 1"),
        ("time,temp¶0,1¶0,1", "line 3: .* uneven"),
        ("time,temp¶0,1¶,1", "line 3: time = '' is no time"),
        ("time,temp¶23:59:59,1¶00:00:00,1", "line 3: .* another day"),
        ("date,temp¶01/02/2024,1¶02/01/2024,1", "line 2: date is ambiguous"),
    ],
)
def test_what_the_rules_do_not_settle_names_its_line(file, text, cause):
    with pytest.raises(neurochip.InputError, match=cause):
        pulses(file(text), HEAT)


def test_uneven_rows_hold_until_the_next_and_none_is_lost(file):
    path = file("time,temp¶0,20¶0.1,95¶0.2,20¶0.9,20¶0.5,95¶1.01,99¶1.02,20")
    assert pulses(path, HEAT | {"tick_length": 0.1}) == [[1, 5, 6, 7, 8, 10], [1, 5, 10]]
    assert pulses(path, HEAT | {"time_column": False})[0] == [1, 4, 5]
    with pytest.raises(neurochip.InputError, match="past the limit"):
        pulses(path, HEAT | {"tick_length": 1e-12})
    path = file("clock,temp¶0,95¶3,20")
    assert pulses(path, HEAT | {"tick_length": 1, "time_column": "clock"})[0] == [0, 1, 2]
    with pytest.raises(neurochip.InputError, match="time_column"):
        pulses(path, HEAT | {"tick_length": 1})


def test_a_heading_may_start_like_a_comment(file):
    assert pulses(file("%RH,p¶20,1¶95,1"), {"levels": [HOT | {"column": "%RH"}]}) == [[1]]
    assert pulses(file("; b; a¶0; 0; 1¶1; 1; 0"), LETTERS) == [[0], [1]]


def test_labels_follow_their_rows(file):
    path = file("time,temp,label¶s,C,¶5,20,¶2,95,high¶0,20,")
    answers = read_labels(path, "label", network(HEAT | {"tick_length": 1}).network, 0)
    assert (answers.names, answers.first.tolist(), answers.last.tolist()) == (["high"], [3], [5])


def test_time_keys_leave_a_state_file_valid():
    timed = network(HEAT | {"tick_length": 2, "time_column": "x"})
    assert timed.memory_key() == network(HEAT).memory_key()


@pytest.mark.parametrize("name", ["in.csv", "in.txt", "in.md", "in.dat", "in"])
def test_events_under_any_name(file, name):
    assert pulses(file("0,a¶7,B¶9,a", name), LETTERS) == [[0, 9], [7]]
    for text, cause in (
        ("0,a¶tick,input¶7,b", "line 2: the header stands below line 1"),
        ("tick,input¶O,a¶7,b", "line 2: tick = 'O'"),
        ("0,x¶7,b", "found no header"),
        ("0 a¶7 b", "found no header"),
    ):
        with pytest.raises(neurochip.InputError, match=cause):
            pulses(file(text, name), LETTERS)


def test_text_outside_the_alphabet(file):
    assert pulses(file("the long cab", "in.txt"), LETTERS) == [[10], [11]]
    with pytest.raises(neurochip.InputError, match="outside the alphabet"):
        pulses(file("мама мыла раму, ab", "in.txt"), LETTERS)


@pytest.mark.parametrize(
    ("name", "content"), [("a.xlsx", b"x"), ("a.json", b"[]"), ("a.csv", b"\x1f\x8b\x08")]
)
def test_an_unsupported_format_is_called_that(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(neurochip.InputError, match="unsupported format"):
        pulses(tmp_path / name, LETTERS)


@pytest.mark.parametrize("kind", ["csv", "txt", "npy", "wav"])
def test_a_pipe_reads_as_its_file_does(tmp_path, pipe, kind):
    path, keys = tmp_path / f"in.{kind}", SOUND if kind == "wav" else LETTERS
    if kind == "wav":
        soundfile.write(path, np.tile(TONE, 20), 8000)
    elif kind == "npy":
        np.save(path, np.tile(np.eye(2), (9000, 1)))
    else:
        path.write_text("a,b\n" + "0,1\n1,0\n" * 20_000 if kind == "csv" else "a cab\n" * 20_000)
    wanted = pulses(path, keys)
    assert len(wanted[0]) > 4000 and pulses(pipe(path.read_bytes()), keys) == wanted


def test_the_constructor_reads_a_pipe_and_a_frame(pipe):
    events = [(t + late, name) for t in range(0, 2000, 50) for late, name in ((0, "a"), (2, "b"))]
    text = "".join(f"{tick},{name}\n" for tick, name in events)
    for film in pipe(text.encode()), [{"tick": tick, "input": name} for tick, name in events]:
        assert neurochip.construct(film).network.inputs == ("a", "b")


def test_a_live_stream_gives_each_row_as_it_comes(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    taken, waited = threading.Event(), []

    def write():
        with path.open("w") as stream:
            print("time,value\n0,1.5", file=stream, flush=True)
            waited.append(taken.wait(20))
            print("1,2.5", file=stream)

    threading.Thread(target=write, daemon=True).start()
    stream, values = Table(path), []
    assert stream.find_header(lambda cells: "value" in cells)
    stream.begin([0, 1])
    for _ in stream.chunks(lambda: 1):
        values += stream.numbers(1).tolist()
        taken.set()
    assert (values, waited) == ([1.5, 2.5], [True])


class DataFrame:
    """As much of a pandas or polars frame as the reader uses."""

    columns = ("b", "a")

    def __getitem__(self, name):
        return {"a": [1, 0, 0], "b": [0, 1, 1]}[name]


@pytest.mark.parametrize(
    "frame",
    [
        DataFrame(),
        {"B": [False, True, True], "note": ["x", "y", "z"], "a": [1.0, 0.0, 0.0]},
        [{"b": 0, "a": 1}, {"a": 0, "b": 1}, {"b": 1, "a": 0}],
        np.array([(0, 1), (1, 0), (1, 0)], [("b", int), ("a", int)]),
        {"input": ["b", "a", "b"], "tick": [2, 0, 1]},
    ],
)
def test_frames_match_by_name(frame):
    neurons = [{"name": "n", "train_at": 0, "synapses": [{"from": "a"}]}]
    assert pulses(frame, LETTERS) == [[0], [1, 2]]
    assert neurochip.open(network(LETTERS | {"neurons": neurons})).run(frame).tolist() == [
        [1],
        [0],
        [0],
    ]


def test_frames_of_measurements_and_their_faults():
    times = [datetime(2024, 1, 1) - timedelta(hours=hours) for hours in range(3)]
    assert pulses({"time": times, "temp": [96, 95, None]}, HEAT) == [[1, 2], [1]]
    for frame, cause in (
        ({"a": [1], "c": [0]}, "lacks b"),
        ({"a": [1], "b": [0, 1]}, "one length"),
        ({"b": [0, 0], "a": [1, 2]}, "row 1: a = '2'"),
    ):
        with pytest.raises(neurochip.InputError, match=cause):
            pulses(frame, LETTERS)


def test_sound_that_cancels_or_reads_as_empty(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, np.c_[TONE, 0 * TONE], 8000)
    assert len(pulses(path, SOUND)[0]) > 200
    soundfile.write(path, np.c_[TONE, -TONE] + 0.2, 8000)
    with pytest.raises(neurochip.InputError, match="channels cancel"):
        pulses(path, SOUND)
    soundfile.write(path, TONE, 8000)
    whole = path.read_bytes()
    for riff, data in (36, 0), (1036, 1000), (len(whole) - 8, 0):
        sizes = [size.to_bytes(4, "little") for size in (riff, data)]
        path.write_bytes(whole[:4] + sizes[0] + whole[8:40] + sizes[1] + whole[44:])
        with pytest.raises(neurochip.InputError, match="not finalised"):
            pulses(path, SOUND)


def test_flac_with_no_length_in_its_header(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", TONE, 8000)
    wanted, whole = pulses(path, SOUND), path.read_bytes()
    path.write_bytes(whole[:22] + bytes(20) + whole[42:])
    assert len(wanted[0]) > 200 and pulses(path, SOUND) == wanted
