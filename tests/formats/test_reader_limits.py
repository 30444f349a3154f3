"""A file past a limit is refused by its header, or as it is read, and takes little memory."""

import io
import struct
import tracemalloc
import zipfile
import zlib
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile

import neurochip
from benchmarks.harness import example
from neurochip import Examples, InputError
from neurochip.chip_spec import files
from neurochip.chip_spec.automaton.log import LogSpec
from neurochip.chip_spec.text import read_pieces
from neurochip.formats import film, log_templates, logs
from neurochip.formats.picture import open_picture
from neurochip.formats.readings import read_readings
from neurochip.formats.series import Series
from neurochip.formats.sound import opened
from neurochip.kinds.classifier.rehearsal import Rehearsal
from tests.formats.test_saved_forms import network


@contextmanager
def refused(message, megabytes=4):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def header(kind, *shape):
    file = io.BytesIO()
    fields = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, fields)
    return file.getvalue()


def archive(path, honest=True, method=zipfile.ZIP_DEFLATED, **arrays):
    """Only the headers are there. If `honest`, the directory claims the sizes that they do."""
    with zipfile.ZipFile(path, "w", method) as file:
        for name, (kind, *shape) in arrays.items():
            file.writestr(f"{name}.npy", header(kind, *shape) + bytes(1 << 15))
            if honest:
                size = np.dtype(kind).itemsize * int(np.prod(shape))
                file.filelist[-1].file_size = len(header(kind, *shape)) + size
    return path


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": ("u1", 1_000_000, 256, 256)}, "unpacks to 65,536,000,000 bytes"),
        ({"x": ("u1", 2, 30_000, 30_000)}, "900,000,000 bytes for each example"),
        ({"x": ("u1", 20_000_000, 2, 2)}, "20,000,000 examples, and the limit"),
        ({"x": ("u1", 4, 99, 99), "y": ("<i8", 400_000_000)}, "4 examples, but 400,000,000 labels"),
        ({"x": ("u1", 4, 99, 99), "y": ("<U50000000", 4)}, "y has more than the limit"),
        ({"x": ("u1", -4, -99, 99)}, "damaged"),
        ({"x": ("u1", 1000, 999, 999)}, "damaged"),
        ({"x": ("u1", 1000, 999, 999), "honest": False}, "damaged"),
        ({"x": ("u1", 4, 99, 99), "method": zipfile.ZIP_BZIP2}, "compressed in a way"),
    ],
)
def test_archives(tmp_path, arrays, message):
    path = archive(tmp_path / "a.npz", **arrays)
    with refused(message):
        Examples.read(path)


def test_an_archive_whose_header_is_the_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("x.npy", b"\x93NUMPY\x02\x00" + struct.pack("<I", 1 << 24) + bytes(1 << 24))
    with refused("damaged"):
        Examples.read(tmp_path / "a.npz")


@pytest.mark.parametrize("claim", [("<f8", 1 << 40, 2), ("<f8", 1 << 40, 0), ("<U0", 1 << 40)])
@pytest.mark.parametrize(
    "read",
    [
        lambda path: neurochip.read_film(path, network(inputs=2)),
        lambda path: read_readings(path, None),
        lambda path: opened(path, 8000).__enter__(),
        Series,
    ],
)
def test_npy_files(tmp_path, claim, read):
    (tmp_path / "a.npy").write_bytes(header(*claim))
    with refused(r"not a \.npy file"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize("honest", [False, True])
@pytest.mark.parametrize("claim", [("<i8", 100_000_000), ("<i8", 1 << 40), ("<U0", 1 << 40)])
def test_the_examples_that_a_state_keeps(tmp_path, claim, honest):
    arrays = {f"rehearsal/{name}": claim for name in ("labels", "lengths", "words")}
    with refused("examples that it keeps are damaged"):
        Rehearsal.load(archive(tmp_path / "a.npz", honest, **arrays), 3)


def test_channels(tmp_path):
    (tmp_path / "a.npy").write_bytes(header("<f8", 0, 1 << 40))
    with refused("1,099,511,627,776 channels, and the limit is 65,536"):
        Series(tmp_path / "a.npy")


@pytest.mark.parametrize("size", [(9000, 9000), (12_000, 12_000), (1 << 20, 1 << 20), (70_000, 1)])
@pytest.mark.filterwarnings("error")
def test_pictures(tmp_path, size):
    def chunk(text):
        return struct.pack(">I", len(text) - 4) + text + struct.pack(">I", zlib.crc32(text))

    start = chunk(b"IHDR" + struct.pack(">2I5B", *size, 8, 6, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + start + chunk(b"IDAT"))
    with refused("more than 80,000,000 pixels, or 65,535 on a side", 8):
        open_picture(tmp_path / "a.png")


def test_sound(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(10), 2_000_000_000, "PCM_U8")
    with refused("at most 10,000,000"), opened(tmp_path / "a.wav", 8000):
        pass
    soundfile.write(path := tmp_path / "a.flac", np.zeros(10), 8000)
    data = bytearray(path.read_bytes())
    data[22:26] = b"\xff" * 4  # The number of samples.
    path.write_bytes(data)
    chip = neurochip.open(example("speech"))
    with refused(r"a\.flac: an example is limited to 268,435,456 samples"):
        chip.classify(path)


@pytest.mark.parametrize(
    "read",
    [
        lambda path: list(Series(path).blocks()),
        lambda path: logs.read_log("a.csv", read_pieces(path), LogSpec(raw=True, stream=True)),
    ],
)
def test_lines(tmp_path, read):
    (tmp_path / "a.csv").write_text("x\n1\n" + "1" * 5 * files.MAX_LINE_LENGTH)
    with refused("line 3: is longer than the limit of 4,194,304 characters", 20):
        read(tmp_path / "a.csv")


def test_pulses(monkeypatch):
    spec = network(tick_length=1, levels=[{"column": "x", "name": "hot", "at_least": 1}])
    with refused("held until the time of the next, it has more than the limit of 1,073,741,824"):
        neurochip.read_film({"time": [0, 4e9], "x": [1, 1]}, spec)
    monkeypatch.setattr(film, "MAX_PULSES", 2)
    with refused("limit of 2 pulses"):
        neurochip.read_film({"tick": [0, 1, 2], "input": ["x0"] * 3}, network(inputs=1))


def test_logs(monkeypatch):
    monkeypatch.setattr(logs, "MAX_EVENTS", 3)
    log = LogSpec(raw=True, stream=True)
    assert len(logs.read_log("a.log", ["a b\n" * 3], log).kind) == 3
    with refused("limit of 3 events"):
        logs.read_log("a.log", ["a b\n" * 4], log)
    monkeypatch.setattr(log_templates, "MAX_CLUSTERS", 2)
    assert len(log_templates.mine(["a b c", "d e f", "g h i j"], 0.5)) == 3
    with refused("more than 2 kinds of line with 3 words"):
        log_templates.mine(["a b c", "d e f", "g h i"], 0.5)
