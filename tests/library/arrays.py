"""The cases that histo.count must get right on any device, and the oracle."""

import numpy as np

DTYPES = ["uint8", "int8", "uint16", "int16", "bool"]

LAYOUTS = [
    (None, (1, 1)),
    (None, (301, 517)),
    (None, (1, 70001)),
    (None, (70001, 1)),
    *((None, (67, 131, channels)) for channels in (1, 2, 3, 4, 5, 13)),
    (None, (5, 211, 193, 3)),
    (None, (9, 1, 1, 3)),
    ("NHW", (7, 33, 35)),
    ("CHW", (3, 211, 193)),
    ("NCHW", (4, 3, 57, 31)),
    ("NCHW", (2, 13, 17, 19)),
    ("HWCN", (19, 23, 3, 2)),
    ("CNHW", (3, 2, 19, 23)),
    ("HCW", (19, 3, 23)),
    ("W", (1001,)),
    (None, (0, 4, 4, 3)),
    (None, (0, 5, 3)),
]

# Of an NHWC batch.
VIEWS = {
    "crop": np.s_[:, 3:-5, 7:-2],
    "rows": np.s_[:, 5:100],
    "steps": np.s_[::2, ::3, ::2],
    "one channel": np.s_[..., 1:2],
    "without alpha": np.s_[..., :3],
    "one column": np.s_[:, :, 9:10],
    "later images": np.s_[1:],
}
BACKWARD_VIEWS = {
    "upside down": np.s_[:, ::-1],
    "mirrored": np.s_[:, :, ::-1],
    "reversed channels": np.s_[..., ::-1],
    "reversed images": np.s_[::-1],
    "reversed crop": np.s_[::-1, -3:4:-1, -2:3:-2, ::-1],
}
VIEWED_SHAPE = (3, 211, 193, 4)


def noise(shape, dtype):
    random = np.random.default_rng(1)
    if dtype == "bool":
        return random.random(shape) < 0.3
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def expected(array, layout=None):
    given = letters = layout or {2: "HW", 3: "HWC", 4: "NHWC"}[array.ndim]
    for letter in sorted(set("NHWC") - set(letters)):
        array, letters = array[..., None], letters + letter
    planes = array.transpose([letters.index(letter) for letter in "NCHW"])
    bins, lowest = (2, 0) if array.dtype == bool else (256**array.itemsize, np.iinfo(array.dtype).min)
    counts = np.zeros((*planes.shape[:2], bins), np.int64)
    for place in np.ndindex(planes.shape[:2]):
        counts[place] = np.bincount(planes[place].astype(np.int64).ravel() - lowest, minlength=bins)
    return counts if "N" in given else counts[0]


def assert_counts(counts, array, layout=None):
    np.testing.assert_array_equal(counts, expected(array, layout), strict=True)
