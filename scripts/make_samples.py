#!/usr/bin/env python3
"""Draw the sample images in data/samples: landscapes from seeded noise, in several formats."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SAMPLES = Path(__file__).resolve().parent.parent / "data" / "samples"

# The sky's top, the horizon and the nearest hill.
PALETTES = {
    "dawn": ((52, 62, 128), (252, 186, 128), (38, 34, 58)),
    "noon": ((48, 118, 214), (206, 228, 246), (44, 96, 38)),
    "desert": ((96, 158, 218), (244, 226, 190), (158, 88, 40)),
    "dusk": ((28, 20, 70), (232, 102, 70), (14, 12, 24)),
    "winter": ((118, 142, 176), (226, 230, 238), (238, 242, 250)),
    "forest": ((140, 176, 190), (222, 230, 206), (14, 52, 30)),
}


def noise(rng: np.random.Generator, width: int, height: int) -> NDArray[np.float64]:
    """A field in 0..1 with detail at every scale."""
    field = np.zeros((height, width))
    for cells in (3, 6, 12, 24, 48):
        coarse = Image.fromarray(rng.random((cells, cells), dtype=np.float32))
        field += np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC)) / cells
    return np.asarray((field - field.min()) / np.ptp(field))


def landscape(rng: np.random.Generator, palette: str, width: int, height: int) -> Image.Image:
    top, horizon, ground = (np.array(color, dtype=float) for color in PALETTES[palette])
    depth = np.linspace(0, 1, height)[:, None, None]
    pixels = (
        top + (horizon - top) * np.minimum(depth * 1.8, 1) + 40 * noise(rng, width, height)[..., None] - 20
    )
    for nearness in (0.3, 0.55, 0.8, 1.0):
        ridge = 0.2 + 0.5 * nearness + 0.22 * noise(rng, width, 1)[..., None]
        hill = (horizon + (ground - horizon) * nearness) * (
            0.75 + 0.35 * noise(rng, width, height)[..., None]
        )
        pixels = np.where(depth > ridge, hill, pixels)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def main() -> None:
    rng = np.random.default_rng(1)
    SAMPLES.mkdir(parents=True, exist_ok=True)
    for number, palette in enumerate(PALETTES):
        picture = landscape(rng, palette, 320 + 32 * number, 240)
        picture.save(SAMPLES / f"{palette}.jpg", quality=88, subsampling=number % 3)
    landscape(rng, "noon", 160, 120).save(SAMPLES / "valley.png", optimize=True)
    landscape(rng, "dawn", 160, 120).convert("L").save(SAMPLES / "mist.png", optimize=True)
    elevation = (400 + 3200 * noise(rng, 96, 96)).astype(np.uint16)
    Image.fromarray(elevation).save(SAMPLES / "elevation.tif", compression="tiff_adobe_deflate")


if __name__ == "__main__":
    main()
