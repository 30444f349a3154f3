"""Pictures from files and arrays, as pixels of 8 bits at the size that a chip takes.

- PNG, JPEG, BMP, GIF, PNM, TIFF and WebP files may have up to 80 million pixels. The first frame is
  taken, and turned upright as its EXIF tag says.
- An array is (height, width), or has 1, 3 or 4 channels, with values from 0 to 255. One of floats
  that go no higher than 1 is scaled.
- Another size or shape is shrunk by averaging, or else stretched bilinearly.
- Colour becomes luma if the spec has no `tint`. Of 16 bits the top 8 are kept. Transparency shows
  white paper.

Nothing is centred, cropped or inverted, so a chip that has learned light on dark does not know dark
on light.
"""

import os
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike

MAX_PIXELS, MAX_SIDE = 80_000_000, 65_535
_FORMATS = "PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP"

Pixels = NDArray[np.uint8]


def open_picture(source: Any) -> Image.Image:
    """A file, or an array of (height, width) or (height, width, channels), in mode L or RGB."""
    if isinstance(source, str | os.PathLike):
        return _opaque(_from_file(source))
    array = np.asarray(source)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or not array.size:
        raise InputError(
            f"a picture must be (height, width), or that with 3 or 4 channels, not {array.shape}"
        )
    return _opaque(Image.fromarray(_eight_bits(array)))


def fitted(picture: Image.Image, height: int, width: int, *, colour: bool) -> Pixels:
    """Stretched or shrunk to (height, width), or with `colour` to (height, width, 3)."""
    shrinks = picture.height >= height and picture.width >= width
    method = Image.Resampling.BOX if shrinks else Image.Resampling.BILINEAR
    return np.asarray(picture.convert("RGB" if colour else "L").resize((width, height), method))


def read_pictures(sources: Any, height: int, width: int, *, colour: bool) -> Pixels:
    """`fitted` for each of a list of sources, or each row of an array, as one array."""
    shape = (height, width, 3)[: 2 + colour]
    if isinstance(sources, np.ndarray) and sources.dtype == np.uint8 and sources.shape[1:] == shape:
        return sources
    pictures = [fitted(open_picture(source), height, width, colour=colour) for source in sources]
    return np.array(pictures, np.uint8).reshape(-1, *shape)


def _from_file(path: PathLike) -> Image.Image:
    try:
        # Pillow warns of damage that it reads past, as in a camera's notes.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > MAX_PIXELS or max(opened.size) > MAX_SIDE:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(opened)  # A camera stores its pictures unturned.
        if picture.mode == "F":
            return Image.fromarray(_eight_bits(np.asarray(picture)))
        if picture.mode.startswith("I"):  # Pillow's own conversion clips 16 bits to white.
            return Image.fromarray(_eight_bits(np.asarray(picture) >> 8))
        return picture
    except Image.DecompressionBombError:
        limits = f"{MAX_PIXELS:,} pixels, or {MAX_SIDE:,} on a side"
        raise InputError(f"{path}: has more than {limits}") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: is no picture in {', '.join(_FORMATS)}") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the picture: {cause}") from None


def _eight_bits(array: NDArray[Any]) -> Pixels:
    """Floats that go no higher than 1 are fractions of white, as is True."""
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "biuf" or not ((array >= 0) & (array <= 255)).all():
        raise InputError("a picture's values must be from 0 to 255, or floats from 0 to 1")
    scale = 255 if array.dtype.kind in "bf" and array.max() <= 1 else 1
    pixels: Pixels = np.rint(array.astype(float) * scale).astype(np.uint8)
    return pixels


def _opaque(picture: Image.Image) -> Image.Image:
    """What is transparent shows white paper."""
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture if picture.mode in ("L", "RGB") else picture.convert("RGB")
