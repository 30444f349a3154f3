import numpy as np
import pytest
from PIL import Image

import neurochip
from neurochip.formats import picture
from neurochip.formats.picture import read_pictures

GREY = np.random.default_rng(0).integers(256, size=(6, 8)).astype(np.uint8)
RGB = np.dstack([GREY] * 3)


def read(source, colour=False):
    return read_pictures([source], 6, 8, colour=colour)[0]


@pytest.mark.parametrize(
    ("name", "image"),
    [
        *((f"grey.{s}", Image.fromarray(GREY)) for s in ("png", "bmp", "gif", "pgm", "tif")),
        ("rgb.png", Image.fromarray(RGB)),
        ("rgba.png", Image.fromarray(RGB).convert("RGBA")),
        ("palette.png", Image.fromarray(GREY).convert("P")),
        ("cmyk.tif", Image.fromarray(RGB).convert("CMYK")),
        *((f"deep.{s}", Image.fromarray(GREY * np.uint16(257))) for s in ("png", "pgm", "tif")),
        ("float.tif", Image.fromarray(GREY / np.float32(255))),
        ("large.png", Image.fromarray(GREY.repeat(3, axis=0).repeat(5, axis=1))),
        ("ink on nothing.png", Image.fromarray(np.dstack([0 * GREY, 255 - GREY]))),
    ],
)
def test_a_picture_reads_alike_however_it_is_saved(tmp_path, name, image):
    image.save(tmp_path / name)
    np.testing.assert_array_equal(read(tmp_path / name), GREY, strict=True)
    np.testing.assert_array_equal(read(tmp_path / name, colour=True), RGB, strict=True)


def test_a_camera_s_picture_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "turned.png", exif=exif)
    np.testing.assert_array_equal(read(tmp_path / "turned.png"), GREY)


@pytest.mark.parametrize("array", [GREY[..., None], RGB, GREY.astype(int), RGB / 255, RGB * 1.0])
def test_arrays_of_any_kind(array):
    np.testing.assert_array_equal(read(array), GREY, strict=True)


@pytest.mark.parametrize("array", [GREY - 1.0e3, GREY * np.nan, GREY[0], RGB[..., :2], GREY[:0]])
def test_other_arrays_are_refused(array):
    with pytest.raises(neurochip.InputError, match=r"a picture.* must be"):
        read(array)


def test_a_bad_file_is_named(tmp_path, monkeypatch):
    Image.fromarray(GREY).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:60])
    (tmp_path / "text.png").write_text("not a picture")
    faults = {"cut": "cannot read the picture", "text": "is no picture", "gone": ".*No such file"}
    for name, message in faults.items():
        with pytest.raises(neurochip.InputError, match=rf"{name}\.png: {message}"):
            read(tmp_path / f"{name}.png")
    monkeypatch.setattr(picture, "MAX_PIXELS", 47)
    with pytest.raises(neurochip.InputError, match="has more than 47 pixels"):
        read(tmp_path / "whole.png")


@pytest.mark.filterwarnings("error")
def test_a_cameras_damaged_notes_are_read_past(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0")
    np.testing.assert_array_equal(read(tmp_path / "a.png"), GREY)
