"""What background subtraction does to a true silhouette."""

import cv2
import numpy as np

from kinemix.core.body.skeleton import ANKLES, BODY, HIPS, KNEES, TOES, WRISTS
from kinemix.core.cues.silhouette.blobs import main_pieces

_FIELD = cv2.resize(
    np.random.default_rng(0).standard_normal((96, 96), np.float32),
    (768, 768),
    interpolation=cv2.INTER_CUBIC,
)
_EXTREMITIES = [*WRISTS, *ANKLES, *TOES, BODY.index["Head"]]


def spoil(
    mask: np.ndarray,
    colour: np.ndarray,
    shadow: np.ndarray,
    joints: np.ndarray,
    metre: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """A mask (0 or 1) as the subtractor might give it, for a person rendered alone.

    `mask` (0 or 255), `colour` and `shadow` are the renderer's; `joints` [J, 2] and `metre` are in
    its pixels. Nearly half of all people are cut out well, and the others have several faults.
    """
    draws = iter(rng.random(96).tolist())  # one call, because this runs for every example

    def between(low: float, high: float) -> float:
        return low + (high - low) * next(draws)

    def happens(chance: float) -> bool:
        return next(draws) < chance * trouble

    def near(points: np.ndarray, reach: float) -> np.ndarray:
        jitter = between(-reach, reach), between(-reach, reach)
        return points[int(between(0, len(points)))] + metre * np.array(jitter)

    def patch(image: np.ndarray, centre: np.ndarray, size: float, value: int) -> None:
        sides = metre * between(0.06, size), metre * between(0.06, size)
        box = centre.tolist(), sides, between(-20, 20)
        if next(draws) < 0.5:
            cv2.ellipse(image, box, value, cv2.FILLED)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), value)

    trouble = 0.3 if next(draws) < 0.45 else 1.0
    height, width = mask.shape
    top, left = (int(between(0, len(_FIELD) - side)) for side in mask.shape)
    field = _FIELD[top : top + height, left : left + width]
    spoilt = mask.copy()

    for _ in range(2):  # clothes or skin of the colour of what is behind them
        if happens(0.3):
            spot = near(joints, 0.04)
            match = colour[int(spot[1]) % height, int(spot[0]) % width].astype(float)
            spread = between(8, 22) + 0.12 * match
            alike, region = cv2.inRange(colour, match - spread, match + spread), np.zeros_like(mask)
            patch(region, spot, 0.6, 255)
            spoilt &= ~(alike & region)
    if happens(0.3):
        patch(spoilt, near(joints[_EXTREMITIES], 0.08), 0.25, 0)
    if happens(0.4):  # feet that never move are taken for the floor
        for ankle, knee in zip(joints[ANKLES], joints[KNEES], strict=True):
            if next(draws) < 0.85:
                start = ankle + (knee - ankle) * (between(0, 1) ** 3 * 0.8 - 0.05)
                x, y, reach = int(start[0]), max(int(start[1]), 0), int(0.2 * metre)
                spoilt[y:, max(x - reach, 0) : max(x + reach, 0)] = 0
    if happens(0.06):  # furniture in front
        patch(spoilt, near(joints[HIPS[0] :], 0.3), 0.7, 0)
    if happens(0.35):
        spoilt[shadow + 0.12 * field > between(0.35, 1.0)] = 255
    if happens(0.08):  # a glossy floor
        line = min(int(joints[[*ANKLES, *TOES], 1].max() + 0.04 * metre), height)
        depth = min(int(metre * between(0.05, 0.4)), line, height - line)
        spoilt[line : line + depth] |= mask[line - depth : line][::-1] * (field[:depth] > -0.7)
    if happens(0.04):  # a shadow on the wall
        shift = np.array([[1, 0, metre * between(-0.25, 0.25)], [0, 1, metre * between(0, 0.15)]])
        spoilt |= cv2.warpAffine(mask, shift, (width, height)) * (field > between(-1.5, 0.5))
    for chance, points, size in (
        (0.4, joints, 0.25),
        (0.25, joints, 0.45),
        (0.2, joints[:1], 0.5),
    ):
        if happens(chance):  # scenery that sticks to the person, such as their chair
            patch(spoilt, near(points, 0.2), size, 255)

    side = 3 if next(draws) < 0.75 else 5
    level = field * between(0, 20 + 30 * trouble) + between(65, 145)
    found = (cv2.GaussianBlur(spoilt, (side, side), 0) > level.clip(30, 240)).view(np.uint8)
    return main_pieces(found, max(round(0.05 * metre), 1), 0.04) if trouble == 1 else found
