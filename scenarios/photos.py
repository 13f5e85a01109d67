"""The user's photographs, each of which takes the place of a town."""

import hashlib
import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenarios.errors import InputError
from scenarios.files import Own, opened, own
from sensors.arrays import Array

MAX_PHOTOS, MAX_FILE_MB = 2000, 100
_SUFFIXES = [".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"]
_LEAST_PX, _CHECK_PX = 16, 64


class Photo(NamedTuple):
    path: Path
    sha256: bytes

    def pixels(self, least_px: int) -> Array:
        """Upright 8-bit RGB, in which a JPEG may have shrunk toward `least_px` a side."""
        data = self.path.read_bytes()
        if hashlib.sha256(data).digest() != self.sha256:
            raise InputError(f"{self.path} has changed since this run began")
        return _decoded(data, least_px)


@dataclass(frozen=True)
class Album:
    photos: dict[str, Photo]  # by the name that their clips bear
    notes: tuple[str, ...]

    @property
    def essence(self) -> tuple[Array, ...]:
        return tuple(np.frombuffer(photo.sha256, np.uint8) for photo in self.photos.values())


def _decoded(data: bytes, least_px: int) -> Array:
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data))
        if min(image.size) < _LEAST_PX:
            raise ValueError(f"is under {_LEAST_PX} pixels across")
        if image.mode in ("I", "F") and image.format == "TIFF":  # which would come out all white or all black
            raise ValueError("has 32-bit values, whose scale is not known; save it with 8 or 16 bits")
        image.draft("RGB", (least_px, least_px))
        upright = ImageOps.exif_transpose(image)
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        raise ValueError(f"has over {(Image.MAX_IMAGE_PIXELS or 0) // 10**6} million pixels; shrink it") from None
    except Image.UnidentifiedImageError:
        raise ValueError("is not a picture, or is damaged") from None
    except (OSError, SyntaxError) as error:
        raise ValueError(f"is damaged ({error})") from None
    if upright.mode.startswith("I;16"):  # Pillow would clip it to white
        upright = Image.fromarray((np.array(upright) >> 8).astype(np.uint8))
    return np.array(upright.convert("RGB"))


def read_album(given: Any) -> Own[Album]:
    """From files and folders, each in the order of its names."""
    paths: list[Path] = []
    others: list[Path] = []
    for entry in given if isinstance(given, list) else [given]:
        if not isinstance(entry, str):
            raise ValueError("must be a folder, a picture, or a list of those")
        if not Path(entry).is_dir():
            paths.append(Path(entry))
            continue
        for path in sorted(path for path in Path(entry).iterdir() if not path.name.startswith(".")):
            (paths if path.suffix.lower() in _SUFFIXES else others).append(path)
    if not 1 <= len(paths) <= MAX_PHOTOS:
        raise ValueError(f"needs 1 to {MAX_PHOTOS:,} pictures ({', '.join(_SUFFIXES)}), and finds {len(paths):,}")
    photos: dict[str, Photo] = {}
    seen: dict[str | bytes, Path] = {}
    for path in paths:
        with opened(str(path), _SUFFIXES, MAX_FILE_MB):
            data, name = path.read_bytes(), re.sub(r"\W", "_", path.stem)[:48]
            _decoded(data, _CHECK_PX)
            photos[name] = photo = Photo(path.absolute(), hashlib.sha256(data).digest())
            if photo.sha256 in seen:
                raise ValueError(f"is a copy of {seen[photo.sha256]}, and would leak between splits; remove one")
            if name.lower() in seen:
                raise ValueError(f"would give its clips the name that {seen[name.lower()]} gives; rename one")
            seen[photo.sha256] = seen[name.lower()] = path
    names = ", ".join(path.name for path in others[:5]) + ", ..." * (len(others) > 5)
    notes = [f"what is no picture that can be read is passed over: {names}"] * bool(others)
    notes += ["splits share no photograph, so it takes three to fill them all"] * (len(photos) < 3)
    return own("photos", Album(photos, tuple(notes)))
