"""Image files of any mode to upright RGB on white."""

import io
import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from deplot_ft import limits
from deplot_ft.errors import BadRecord

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif")
_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")

ImageSource = str | Path | bytes | Image.Image


def load_image(source: ImageSource, name: str = "the image") -> Image.Image:
    """`name` stands in messages for an image that is not a file."""
    label = str(source) if isinstance(source, str | Path) else name
    try:
        if isinstance(source, Image.Image):
            return _to_rgb(source, label)
        size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
        if size > limits.MAX_IMAGE_BYTES:
            raise BadRecord(
                f"{label} has {size:,} bytes; the limit is {limits.MAX_IMAGE_BYTES:,}. Shrink it.", "too_large"
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About metadata, and about sizes that we refuse ourselves.
            with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=_FORMATS) as image:
                return _to_rgb(image, label)
    except Image.DecompressionBombError as error:
        raise BadRecord(f"{label} has more than {limits.MAX_PIXELS:,} pixels. Shrink it.", "too_large") from error
    except FileNotFoundError as error:
        raise BadRecord(f"{label} does not exist. Check the path.") from error
    except Image.UnidentifiedImageError as error:
        raise BadRecord(f"{label} is not a {', '.join(_FORMATS)} image. Replace or remove it.") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, struct.error) as error:
        raise BadRecord(f"{label} is a damaged or unreadable image ({error}). Replace or remove it.") from error


def _to_rgb(image: Image.Image, label: str) -> Image.Image:
    if image.width * image.height > limits.MAX_PIXELS:
        raise BadRecord(
            f"{label} has {image.width}×{image.height} pixels; the limit is {limits.MAX_PIXELS:,}. Shrink it.",
            "too_large",
        )
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if image.getchannel("A").getextrema() != (255, 255):
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit chart white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    brightest = float(values.max())
    white = next((top for top in (1.0, 255.0, 65535.0) if brightest <= top), brightest)
    if isinstance(clear := image.info.get("transparency"), int):
        values = np.where(values == clear, white, values)
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
