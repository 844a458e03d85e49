"""The colours of a person's hair and clothes, part by part."""

import cv2
import numpy as np

# Each of these comes twice, left and then right.
KEYPOINTS = ("ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
# Each part lies between two keypoints: at these shares of the way, and from left (0) to right (1).
_MIDDLE, _BOTH = (0.25, 0.5, 0.75), (0.0, 0.0, 1.0, 1.0)
_PLACES = {
    "head": ("shoulder", "ear", (1.0, 1.1, 1.2), _MIDDLE),
    "neck": ("shoulder", "ear", (0.2, 0.4, 0.6), (0.4, 0.5, 0.6)),
    "chest": ("shoulder", "hip", (0.1, 0.25, 0.4), _MIDDLE),
    "belly": ("shoulder", "hip", (0.5, 0.62, 0.75), _MIDDLE),
    "thighs": ("hip", "knee", (0.15, 0.3, 0.45), _BOTH),
    "shins": ("knee", "ankle", (0.2, 0.4, 0.6), _BOTH),
    "upper arms": ("shoulder", "elbow", (0.3, 0.5, 0.7), _BOTH),
    "forearms": ("elbow", "wrist", (0.1, 0.3, 0.5), _BOTH),
}
# The first three look different from behind, where they count as parts of their own.
PARTS = (*_PLACES, "back of the head", "nape", "back")
_FRONT, _BACK = slice(0, 3), slice(-3, None)
_SQUARE_ON = 0.3  # the shoulders' breadth over the trunk's length; less is a profile
_SAMPLE_COUNT = 12  # per part
_SCALE = np.array([0.3, 1.0, 1.0], np.float32)  # light changes lightness far more than hue
_VISIBLE = 0.6  # the visibility below which a part's colour is somebody or something else's
# Where the first six parts begin and end, as shares of a standing body's height.
_BANDS = ((0.02, 0.1), (0.12, 0.17), (0.2, 0.32), (0.34, 0.44), (0.52, 0.62), (0.76, 0.86))


def _sample_weights() -> np.ndarray:
    """[parts, samples, 14]: each sample as a mix of the keypoints."""
    table = np.zeros((len(_PLACES), _SAMPLE_COUNT, len(KEYPOINTS), 2), np.float32)
    for part, (start, end, alongs, acrosses) in enumerate(_PLACES.values()):
        along, across = (np.resize(g, _SAMPLE_COUNT) for g in np.meshgrid(alongs, acrosses))
        for name, share in ((start, 1 - along), (end, along)):
            table[part, :, KEYPOINTS.index(name)] = (share * [1 - across, across]).T
    return table.reshape(len(_PLACES), _SAMPLE_COUNT, -1)


_SAMPLES = _sample_weights()


def part_colours(image: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    """Scaled Lab colours [parts, 3] at `keypoints` [14, 3] of x, y, visibility. NaN if unseen."""
    samples = _SAMPLES @ keypoints.astype(np.float32)
    x, y, visibility = samples.transpose(2, 0, 1)
    pixels = cv2.remap(image, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    third = _SAMPLE_COUNT // 3  # the middle third is robust to samples that miss the body
    colours = np.sort(cv2.cvtColor(pixels, cv2.COLOR_BGR2Lab), 1)[:, third:-third].mean(1)
    colours[visibility.mean(1) < _VISIBLE] = np.nan
    colours = np.concatenate([colours, colours[_FRONT]]) * _SCALE
    _, shoulders, _, _, hips, *_ = keypoints[:, :2].reshape(-1, 2, 2)
    across, down = shoulders[0] - shoulders[1], hips.mean(0) - shoulders.mean(0)
    facing = (across[0] * down[1] - across[1] * down[0]) / (down @ down + 1)
    colours[_FRONT] = colours[_FRONT] if facing > _SQUARE_ON else np.nan
    colours[_BACK] = colours[_BACK] if facing < -_SQUARE_ON else np.nan
    return colours.astype(np.float32)


def band_colours(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The same for a `mask` of the picture's size, without the arms, as if the person stood."""
    x, y, width, height = cv2.boundingRect(mask)
    colours = np.full((len(PARTS), 1, 3), np.nan, np.float32)
    for part, (top, bottom) in enumerate(_BANDS):
        band = np.s_[y + int(top * height) : y + int(bottom * height) + 1, x : x + width]
        if mask[band].any():
            mean = np.array([[cv2.mean(image[band], mask[band])[:3]]], np.uint8)
            colours[part] = cv2.cvtColor(mean, cv2.COLOR_BGR2Lab)
    return colours[:, 0] * _SCALE
