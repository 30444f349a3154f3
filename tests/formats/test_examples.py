import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import neurochip
from neurochip import Examples, InputError
from neurochip.formats.series import Series
from tests.generators.series import shapes, write_folder


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "data", *shapes(2))


def test_stray_files_are_no_examples_and_no_classes(folder):
    clean = Examples.read(folder)
    for name in ".DS_Store", "README.md", "up/Thumbs.db", "up/._0.csv", "__MACOSX/up/0.csv":
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"\0")
    found = Examples.read(folder)
    assert (found.names, found.classes) == (clean.names, ("down", "peak", "up"))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("none/notes.txt", "none: the class is empty"),
        ("up/take.m4a", "take.m4a: is no sound"),
        ("up/take.wav", "take.wav: is a sound file among series files"),
        ("train/up/0.csv", "train is a split"),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(folder, path, message):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).touch()
    with pytest.raises(InputError, match=message):
        Examples.read(folder)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
def test_an_archive_is_read_where_it_lies(tmp_path, save, order):
    x = np.asarray(np.random.default_rng(0).integers(2, size=(60, 4, 8000)), float, order=order)
    save(tmp_path / "a.npz", x=x, y=np.arange(60.0) % 11)
    tracemalloc.start()
    examples = Examples.read(tmp_path / "a.npz")
    rows = examples.stack([7, 3])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.array_equal(rows, x[[7, 3]]) and peak < x.nbytes / 2
    assert examples.classes == tuple(map(str, range(11))) and examples.labels[21] == "10"


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x_train": [1]}, "needs the arrays x and y, but has x_train"),
        ({"x": np.zeros((2, 3)), "y": [1]}, "2 examples, but 1 labels"),
        ({"x": np.zeros((2, 3)), "y": np.eye(2)}, "one number or name for each"),
        ({"x": np.zeros((2, 3)), "y": [1, np.nan]}, "y holds nan"),
        ({"x": np.array([[1], [1, 2]], object)}, "Python objects"),
        ({"x": np.zeros((0, 3))}, "holds no examples"),
        ({"x": np.zeros(4)}, "an example is float64 of shape"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=f"a.npz.*{message}"):
        Examples.read(tmp_path / "a.npz")


def test_a_damaged_archive_is_refused(tmp_path):
    np.savez(path := tmp_path / "a.npz", x=np.zeros((9, 99)))
    whole = path.read_bytes()
    for damaged in whole[:-30], whole[:999] + b"\1" + whole[1000:]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            Examples.read(path)


def test_a_sample_takes_the_classes_in_turn():
    examples = Examples.of(np.zeros((23, 2)), ["a"] * 20 + ["b"] * 3)
    assert "".join(examples.sample(8, 1).labels) == "abababaa"


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n3,-4\n",
        "x,y\n1.5,2\n3,-4\n",
        "Y,X\r\n2,1.5\r\n-4,3\r\n",
        "Trial 7\n\ntime;x;y\ns;g;g\n0,1;1,5;2\n0,2;3;-4\n",
        ",x,y\n0,1.5,2\n1,3,-4\n",
        "0,1\n1.5,2.0\n3.0,-4.0\n",
        "x,y,label\n1.5,2,run\n3,-4,run\n",
        "1,5;2\n3;-4\n",
        "x,y,\n1.5,2,\n3,-4,\nNaN,NaN,\n",
    ],
)
@pytest.mark.parametrize("columns", [("x", "y"), None])
def test_a_series_as_people_save_it(tmp_path, text, columns):
    (tmp_path / "s.csv").write_text(text, newline="")
    [block] = Series(tmp_path / "s.csv", columns).blocks()
    swapped = text.startswith("Y") and not columns
    assert block[:, :: -1 if swapped else 1].tolist() == [[1.5, 2], [3, -4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,z\n1,2,3\n", r"has 3 channels \(x, y, z\), but 2"),
        ("x,z\n1,2\n", "has no channel 'y'"),
        ("x,y\n1,2\n3,oops\n", "line 3"),
        ("x,y\n1,\n2,\n", "y has no values"),
        ("x,y\n", "holds no measurements"),
        ("", "is empty"),
    ],
)
def test_a_bad_series_is_named(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match=f"s.csv.*{message}"):
        list(Series(tmp_path / "s.csv", ("x", "y")).blocks())


def network(inputs, **keys):
    neurons = [{"name": "n", "train_at": 0, "synapses": [{"from": f"x{inputs - 1}"}]}]
    return neurochip.parse({"name": "n", "network": {"inputs": inputs, "neurons": neurons} | keys})


def test_events_are_laid_out_as_tonics_frames(tmp_path):
    kinds = [("x", np.int16), ("y", np.int16), ("p", bool), ("t", np.int64)]
    events = np.array([(2, 1, 1, 2500), (1, 0, 0, 999), (0, 1, 0, 1000), (2, 1, 1, 2999)], kinds)
    frames = np.zeros((3, 2, 2, 3), int)
    frames[events["t"] // 1000, events["p"].astype(int), events["y"], events["x"]] = 1
    spec = network(12, sensor_size=[3, 2, 2], tick_length=1000)
    np.save(tmp_path / "e.npy", events)
    for source in events, tmp_path / "e.npy":
        assert np.array_equal(neurochip.read_film(source, spec), frames.reshape(3, 12))
    assert neurochip.open(spec).run(events).ravel().tolist() == [0, 0, 1]
    with pytest.raises(InputError, match="add sensor_size"):
        neurochip.read_film(events, network(12))
    with pytest.raises(InputError, match="event 0: x is 2; it must be from 0 to 1"):
        neurochip.read_film(events, network(12, sensor_size=[2, 3, 2]))


def test_a_cochleas_events_need_no_sensor_size():
    events = np.array([(1, 2, 1), (3, 0, 1)], [("t", int), ("x", int), ("p", int)])
    assert np.argwhere(neurochip.read_film(events, network(3))).tolist() == [[1, 2], [3, 0]]


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_a_sparse_matrix_is_its_raster(form):
    raster = np.array([[0, 1], [1, 0], [0, 1], [0, 0]])
    assert neurochip.open(network(2)).run(form(raster)).ravel().tolist() == [1, 0, 1, 0]
    with pytest.raises(InputError, match=r"pulses\[0, 1\] is 2"):
        neurochip.read_film(form(2 * raster), network(2))
