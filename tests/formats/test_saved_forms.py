"""Sound, arrays and tables give one result, in whichever form a program has saved them."""

import zipfile

import numpy as np
import pytest
import soundfile

import neurochip
from neurochip import Examples, InputError
from neurochip.formats.folders import plain_files
from neurochip.formats.readings import read_readings
from neurochip.formats.series import Series
from neurochip.formats.sound import sound_words
from tests.generators.sounds import encoder, sine

EAR = encoder("crossings", tick_rate=8000, sample_rate=8000).encoder
TONE = np.rint(sine(440) * 50) / 128  # Exact in 8 bits.
NUMBERS = np.arange(24).reshape(4, 6) % 7


def heard(source):
    return np.concatenate([words["sample"] for words in sound_words(EAR, source)])[: len(TONE)]


def network(**keys):
    neurons = [{"template": "random", "name": "n", "size": 1}]
    return neurochip.parse({"name": "t", "network": {"neurons": neurons} | keys})


@pytest.mark.parametrize("channels", [1, 2, 6])
@pytest.mark.parametrize(
    ("name", "form", "subtype", "order"),
    [
        *(("a.wav", "WAV", f"PCM_{bits}", "FILE") for bits in ("U8", 16, 24, 32)),
        *(("a.wav", form, "FLOAT", "FILE") for form in ("WAV", "WAVEX", "RF64")),
        ("a.wav", "WAV", "DOUBLE", "FILE"),
        ("a.WAV", "WAVEX", "PCM_24", "FILE"),
        ("a.wav", "WAV", "PCM_16", "BIG"),
        ("a.wav", "FLAC", "PCM_16", "FILE"),
        ("a.w64", "W64", "PCM_16", "FILE"),
        ("a.flac", "FLAC", "PCM_24", "FILE"),
        ("a.aiff", "AIFF", "PCM_S8", "FILE"),
        ("a.aifc", "AIFF", "PCM_16", "LITTLE"),
        ("a.au", "AU", "PCM_16", "FILE"),
        ("a.caf", "CAF", "ALAC_16", "FILE"),
    ],
)
def test_lossless_sound(tmp_path, name, form, subtype, order, channels):
    path, samples = tmp_path / name, np.tile(TONE[:, None], channels)
    soundfile.write(path, samples, 8000, subtype, order, form)
    np.testing.assert_array_equal(heard(path), TONE * 32_768)
    assert Examples.read(tmp_path).modality == "sound"
    spec = network(sound={})
    film, clean = (neurochip.read_film(source, spec) for source in (path, (TONE, 8000)))
    np.testing.assert_array_equal(film, clean)


@pytest.mark.parametrize(
    ("name", "subtype"),
    [
        *(("a.wav", subtype) for subtype in ("ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM", "GSM610")),
        ("a.ogg", "VORBIS"),
        ("a.opus", "OPUS"),
        ("a.mp3", "MPEG_LAYER_III"),
    ],
)
def test_lossy_sound(tmp_path, name, subtype):
    form = "OGG" if subtype == "OPUS" else None
    soundfile.write(tmp_path / name, TONE, 8000, subtype, format=form)
    assert np.corrcoef(heard(tmp_path / name), TONE)[0, 1] > 0.95


@pytest.mark.parametrize("length", [0xFFFF_FFFF, 0x7FFF_F000])
def test_a_wav_file_that_was_written_to_a_pipe(tmp_path, length):
    soundfile.write(path := tmp_path / "a.wav", TONE, 8000)
    data, stated = bytearray(path.read_bytes()), length.to_bytes(4, "little")
    data[4:8] = data[40:44] = stated
    path.write_bytes(data)
    np.testing.assert_array_equal(heard(path), TONE * 32_768)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("kind", ["u1", "<i2", ">i2", ">u4", "<i8", "<f2", ">f4", ">f8"])
def test_npy_files(tmp_path, kind, version, order):
    def saved(array):
        with (tmp_path / "a.npy").open("wb") as file:
            np.lib.format.write_array(file, np.array(array, kind, order=order), version)
        return tmp_path / "a.npy"

    film = neurochip.read_film(saved(NUMBERS % 2), network(inputs=6))
    np.testing.assert_array_equal(film, NUMBERS % 2)
    np.testing.assert_array_equal(next(Series(saved(NUMBERS)).blocks()), NUMBERS)
    for column in NUMBERS[:, 0], NUMBERS[:, :1]:
        np.testing.assert_array_equal(next(read_readings(saved(column), None)).values, column.flat)
    if kind[1:] in ("i2", "f4", "f8"):
        stereo = np.c_[TONE, TONE] * (32_768 if "i" in kind else 1)
        for samples in stereo, stereo.T:
            np.testing.assert_array_equal(heard(saved(samples)), TONE * 32_768)


@pytest.mark.parametrize("kind", ["complex64", "datetime64[s]", "i4,i4"])
def test_readings_that_are_no_real_numbers_are_refused(tmp_path, kind):
    np.save(tmp_path / "a.npy", np.zeros(5, kind))
    with pytest.raises(InputError, match="must be numbers"):
        read_readings(tmp_path / "a.npy", None)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("labels", [[1, 0], [[1], [0]], [1.0, 0.0], ["1", "0"], [b"1", b"0"]])
def test_an_archive_in_the_other_byte_order(tmp_path, save, labels):
    x, y = (np.c_[TONE, -TONE].T * 32_768).astype(">i2"), np.array(labels)
    save(tmp_path / "a.npz", X=x, Y=y.astype(y.dtype.newbyteorder(">")))
    examples = Examples.read(tmp_path / "a.npz")
    assert (examples.modality, examples.labels) == ("sound", ["1", "0"])
    np.testing.assert_array_equal(heard(examples[0]), TONE * 32_768)


@pytest.mark.parametrize(
    "column", ["#DIV/0! | 2", "about 1 | 2", "1\xa0499 | 1\xa0500", "12 mV | 13 mV", "5% | 6%"]
)
def test_a_channel_with_more_than_numbers_is_not_left_out(tmp_path, column):
    first, second = column.split(" | ")
    (tmp_path / "a.csv").write_text(f"x,y,note\n{first},1,run 1\n{second},2,3rd\n", "utf-8")
    series = Series(tmp_path / "a.csv")
    assert series.names == ["x", "y"]
    with pytest.raises(InputError, match=r"line 2: x = .* must be a number"):
        list(series.blocks())


def test_a_spreadsheets_days_are_not_taken_for_seconds():
    spec = network(tick_length=3600, levels=[{"column": "x", "name": "hot", "at_least": 1}])
    with pytest.raises(InputError, match="all rows fall in one tick"):
        neurochip.read_film({"time": [45_361.5, 45_362.5, 45_363.5], "x": [0, 1, 0]}, spec)


@pytest.mark.filterwarnings("error")
def test_a_time_zone_in_a_later_row():
    spec = network(tick_length=3600, levels=[{"column": "x", "name": "hot", "at_least": 1}])
    times = ["2024-01-31 10:00:00.00", "2024-01-31 14:00:00+02"]
    assert neurochip.read_film({"time": times, "x": [0, 1]}, spec).last_pulse == 2


@pytest.mark.parametrize("films", [["a.wav", "b.csv"], ["a.csv", "b.txt"]])
def test_stray_files_beside_films(tmp_path, films):
    for name in *films, "Thumbs.db", "README.md", "._a.wav", *["take.txt"] * ("a.wav" in films):
        (tmp_path / name).touch()
    assert [file.name for file in plain_files(tmp_path)] == films


@pytest.mark.filterwarnings("error")
def test_arrays_that_python_2_saved(tmp_path):
    np.save(path := tmp_path / "a.npy", NUMBERS)
    path.write_bytes(old := path.read_bytes().replace(b"(4, 6), }  ", b"(4L, 6L), }"))
    assert b"4L" in old
    np.testing.assert_array_equal(next(Series(path).blocks()), NUMBERS)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", old)
    assert len(Examples.read(tmp_path / "a.npz")) == 4
