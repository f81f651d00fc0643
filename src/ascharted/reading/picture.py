"""Photographs, scans and multi-page TIFF faxes."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image, ImageOps

from ascharted.core.errors import InputError
from ascharted.core.source import Page
from ascharted.reading import limits
from ascharted.reading.job import Job, Tick

if TYPE_CHECKING:
    from ascharted.reading.ocr.pages import Scan

LONGEST_SIDE = 2800


def pages(data: bytes, job: Job, tick: Tick) -> Iterator[Page]:
    with opened(io.BytesIO(data)) as picture:
        total = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
        limits.enforce(total, job.limits.pages, "pages")
        limits.enforce(picture.width * picture.height, limits.PIXELS, "pixels")
        from ascharted.reading.ocr.pages import recognised

        yield from recognised((_scan(picture, index) for index in range(total)), total, job, tick)


def opened(file: io.BytesIO | Path) -> Image.Image:
    try:
        return Image.open(file)
    except Image.DecompressionBombError:
        raise InputError(f"too large: more than the limit of {limits.PIXELS:,} pixels. Save it smaller.") from None
    except OSError:
        raise InputError("corrupt: the picture is damaged or cut short. Export it again.") from None


def frame(picture: Image.Image, index: int, mode: str) -> Image.Image:
    """One page as a viewer shows it: turned as its camera says, on white, and with square pixels."""
    picture.seek(index)
    limits.enforce(picture.width * picture.height, limits.PIXELS, "pixels")
    across, down = map(float, picture.info.get("dpi", (1, 1)))
    image = ImageOps.exif_transpose(picture)
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 256)
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert(mode)
    if down and 1.5 < across / down < 2.5:  # a fax in standard mode has half as many rows
        image = image.resize((image.width, round(image.height * across / down)))
    scale = LONGEST_SIDE / min(max(image.size), 1.5 * min(image.size))
    return image.resize((round(image.width * scale), round(image.height * scale))) if scale < 1 else image


def _scan(picture: Image.Image, index: int) -> "Page | Scan":
    from ascharted.reading.ocr.pages import Scan

    try:
        return Scan(frame(picture, index, "L"), index + 1)
    except InputError as error:
        return Page("", index + 1, "ocr", problem=str(error))
    except (OSError, EOFError, SyntaxError):
        return Page("", index + 1, "ocr", problem="corrupt: the picture is damaged or cut short. Export it again.")
