"""Saves one small picture in each way that the formats can store it, with what Pillow reads from each file."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

FOLDER = Path(__file__).parent / "images"
WIDTH, HEIGHT = 23, 17
# Width and height: both smaller, and one larger.
SIZES = [(7, 5), (31, 8)]
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'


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
        "turned-xmp.jpg": (grey, {"xmp": XMP}),
        "turned-xmp.webp": (rgb, {"xmp": XMP, "lossless": True}),
        "colour.bmp": (rgb, {}),
        "alpha.bmp": (rgba, {}),
        "grey.bmp": (grey, {}),
        "one-bit.bmp": (grey.convert("1"), {}),
        "palette.bmp": (rgb.quantize(16), {}),
        "colour.webp": (rgb, {}),
        "alpha.webp": (rgba, {"lossless": True}),
        "turned.webp": (rgb, turned(8, "<")),
        "colour.tif": (rgb, {"compression": "tiff_lzw", "strip_size": 300}),
        "alpha.tif": (rgba, {}),
        "cmyk.tif": (Image.merge("CMYK", rgba.split()), {}),
        "one-bit.tif": (grey.convert("1"), {"compression": "group4"}),
        "palette.tif": (rgb.quantize(16), {"compression": "tiff_adobe_deflate"}),
        "jpeg.tif": (rgb, {"compression": "jpeg"}),
        "turned.tif": (rgb, turned(3, "<")),
        "orange.png": (Image.new("RGB", (1, 1), (255, 51, 0)), {}),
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
    for mode in ("LA", "RGBA"):
        expected[f"alpha.png {mode} bicubic {SIZES[0]}"] = np.asarray(rgba.convert(mode).resize(SIZES[0]))
    for name in ("alpha.webp", "alpha.tif"):
        expected[f"{name} RGBA"] = np.asarray(Image.open(FOLDER / name))
    for name in ("pages.tif", "animation.webp"):
        grey.save(FOLDER / name, save_all=True, append_images=[ImageOps.invert(grey)])
    grey.convert("F").save(FOLDER / "float.tif")

    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 251)
    for name in ("16-bit.png", "16-bit.tif"):
        deep.save(FOLDER / name)
        expected[f"{name} L"] = np.atleast_3d(deep)
    np.savez_compressed(FOLDER / "pillow.npz", allow_pickle=False, **expected)


if __name__ == "__main__":
    main()
