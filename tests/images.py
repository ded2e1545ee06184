"""Images as cameras and programs write them. Pillow makes and reads them, which the product does not use."""

import base64
import io

import numpy as np
from PIL import Image

ORIENTATION, GPS = 0x0112, 0x8825


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def opened(content):
    return Image.open(io.BytesIO(content))


def dot(colour="red"):
    return saved(Image.new("RGB", (8, 8), colour))


def photo(width, height, quality=90, **options):
    """A JPEG with shapes and a sensor's noise, held sideways, and with the place where it was taken."""
    random = np.random.default_rng(1)
    shapes = Image.fromarray(random.integers(30, 225, (height // 16, width // 16, 3), np.uint8))
    clean = np.asarray(shapes.resize((width, height), Image.Resampling.BICUBIC))
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    exif.get_ifd(GPS).update({1: "N", 2: (52.0, 31.0, 12.0), 27: "Kept at home"})
    noisy = Image.fromarray(clean + random.integers(0, 14, (height, width, 1), np.uint8))
    return saved(noisy, "JPEG", quality=quality, exif=exif, **options)


def seen(exchange):
    """The content of each image in a request to the model."""
    parts = (
        part for message in exchange.messages if isinstance(message["content"], list) for part in message["content"]
    )
    return [base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts if "image_url" in part]


def pixels(content):
    return opened(content).convert("RGB").tobytes()
