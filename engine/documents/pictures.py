"""An image as models take it: upright, in sRGB, small, and without its metadata. It runs in a worker process.

libvips shrinks an image while it decodes it, so most formats never need memory for all their pixels.
"""

from math import ceil, sqrt
from typing import Any

import pyvips

from engine.base import allocator
from engine.documents.jobs import Picture, Pictures
from engine.errors import Invalid, TooLarge

MOST_PIXELS = 256_000_000
"""The most pixels of an original. The largest phone cameras have 200 million."""

LONGEST_EDGE = 2000
LARGEST_AREA = 1920 * 1100
"""Providers scale down, or refuse, what is larger than these."""

STRIP_RATIO = 2.5
"""An image that is so many times longer than wide is cut into pieces, since its text would not survive scaling."""
STRIP_WIDTH = 1280
PIECE_LENGTH = 1568
OVERLAP = 68
MOST_PIECES = 8

LARGEST_PNG = 400_000
"""A drawing or screenshot stays lossless up to so many bytes."""

allocator.return_large_blocks()
allocator.share_one_heap()
pyvips.cache_set_max(0)
pyvips.operation_block_set("VipsForeignLoad", True)
for _format in ("Jpeg", "Png", "Webp", "Nsgif"):
    pyvips.operation_block_set(f"VipsForeignLoad{_format}", False)


def scale(content: bytes) -> Pictures:
    header = _header(content)
    short, long = sorted((header["width"], header["height"]))
    if short * long > MOST_PIXELS:
        raise TooLarge("document_too_large", f"It has over {MOST_PIXELS:,} pixels.")
    is_strip = long > max(LONGEST_EDGE, short * STRIP_RATIO)
    if is_strip:
        factor = min(STRIP_WIDTH / short, (MOST_PIECES * (PIECE_LENGTH - OVERLAP) + OVERLAP) / long)
    else:
        factor = fitting(short, long)
    edge, has_profile, damaged = round(long * min(factor, 1)), "icc-profile-data" in header, False
    try:
        image = _shrunk(content, edge, has_profile, "truncated")
    except pyvips.Error:
        image, damaged = _shrunk(content, edge, has_profile, "none"), True
        if all(band.min() == band.max() for band in image.bandsplit()):
            raise Invalid("document_unreadable", "Nothing is left of the image.") from None
    lossless = header["vips-loader"] != "jpegload_buffer"
    pieces = _pieces(image) if is_strip else [image]
    return Pictures([_encoded(piece, lossless) for piece in pieces], header.get("n-pages", 1) > 1, damaged)


def fitting(width: float, height: float) -> float:
    """The factor that makes an image as large as a model takes it."""
    return min(LONGEST_EDGE / max(width, height), sqrt(LARGEST_AREA / (width * height)))


def from_pixels(rgbx: bytes, width: int, height: int) -> Picture:
    return _encoded(pyvips.Image.new_from_memory(rgbx, width, height, 4, "uchar")[:3], lossless=False)


def _header(content: bytes) -> dict[str, Any]:
    image = pyvips.Image.new_from_buffer(content, "", access="sequential")
    wanted = ("width", "height", "vips-loader", "n-pages", "icc-profile-data")
    return {name: image.get(name) for name in wanted if image.get_typeof(name)}


def _shrunk(content: bytes, edge: int, has_profile: bool, fail_on: str) -> pyvips.Image:
    colours = {"output_profile": "srgb"} if has_profile else {}
    image = pyvips.Image.thumbnail_buffer(
        content, edge, height=edge, size="down", option_string=f"fail_on={fail_on}", **colours
    )
    image = image.colourspace("srgb").copy_memory()
    if not image.hasalpha():
        return image
    is_light = (image[:3] * image[3]).avg() > 200 * image[3].avg()  # A white logo would vanish on white.
    return image.flatten(background=64 if is_light else 255)


def _pieces(image: pyvips.Image) -> list[pyvips.Image]:
    """Cut an image into equally long pieces, which overlap so that each line of text is whole in one of them."""
    long = max(image.width, image.height)
    count = max(ceil((long - OVERLAP) / (PIECE_LENGTH - OVERLAP)), 1)
    step = ceil((long - OVERLAP) / count)
    spans = [(place * step, min(step + OVERLAP, long - place * step)) for place in range(count)]
    if image.height > image.width:
        return [image.crop(0, start, image.width, length) for start, length in spans]
    return [image.crop(start, 0, length, image.height) for start, length in spans]


def _encoded(image: pyvips.Image, lossless: bool) -> Picture:
    if lossless and len(png := image.pngsave_buffer(keep="none", compression=3)) <= LARGEST_PNG:
        return Picture("image/png", png)
    return Picture("image/jpeg", image.jpegsave_buffer(keep="none", Q=85, optimize_coding=True))
