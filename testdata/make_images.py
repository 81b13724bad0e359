"""Saves one small picture in each way that PNG and JPEG can store it, with what Pillow reads from each file."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

FOLDER = Path(__file__).parent / "images"
WIDTH, HEIGHT = 23, 17
# Width and height: both smaller, and one larger.
SIZES = [(7, 5), (31, 8)]


def picture() -> Image.Image:
    """Gradients under noise, so that neighbours and channels all differ."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    smooth = np.stack([x * 8, y * 11, 190 - x * 4 - y * 5, x * y // 2], axis=-1)
    return Image.fromarray((smooth + np.random.default_rng(0).integers(0, 64, smooth.shape)).astype(np.uint8))


def turned(orientation: int, byte_order: str) -> dict[str, Any]:
    exif = Image.Exif()
    exif.endian = byte_order
    exif[ExifTags.Base.Make] = "nncv"
    exif[ExifTags.Base.Orientation] = orientation
    return {"exif": exif}


def main() -> None:
    rgba = picture()
    rgb, grey = rgba.convert("RGB"), rgba.convert("L")
    files: dict[str, tuple[Image.Image, dict[str, Any]]] = {
        "colour.png": (rgb, {}),
        "alpha.png": (rgba, {}),
        "grey.png": (grey, {}),
        "grey-alpha.png": (rgba.convert("LA"), {}),
        "one-bit.png": (grey.convert("1"), {}),
        "palette.png": (rgb.quantize(16), {"transparency": 3}),
        "turned.png": (grey, turned(6, ">")),
        "colour.jpg": (rgb, {}),
        "grey.jpg": (grey, {}),
        "progressive.jpg": (rgb, {"progressive": True, "subsampling": 0}),
        "cmyk.jpg": (Image.merge("CMYK", rgba.split()), {}),
    }
    files |= {f"turned-{k}.jpg": (grey, turned(k, "<>"[k % 2])) for k in range(2, 9)}

    FOLDER.mkdir(exist_ok=True)
    expected = {}
    for name, (image, options) in files.items():
        image.save(FOLDER / name, **options)
        read = ImageOps.exif_transpose(Image.open(FOLDER / name))
        expected[f"{name} RGB"] = np.asarray(read.convert("RGB"))
    for mode in ("L", "LA", "RGBA"):
        expected[f"alpha.png {mode}"] = np.atleast_3d(rgba.convert(mode))
    for resampling in (Image.Resampling.BICUBIC, Image.Resampling.BILINEAR):
        for size in SIZES:
            expected[f"colour.png RGB {resampling.name.lower()} {size}"] = np.asarray(rgb.resize(size, resampling))

    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 251)
    deep.save(FOLDER / "16-bit.png")
    expected["16-bit.png L"] = np.atleast_3d(deep)
    np.savez_compressed(FOLDER / "pillow.npz", allow_pickle=False, **expected)


if __name__ == "__main__":
    main()
