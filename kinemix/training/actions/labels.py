"""Frame labels for motion capture that is described only trial by trial.

They are model-labelled: a description says which actions a trial can hold, and rules on the exact
motion pick among those. Trials that mix too much, such as climbing or ball games, are left out.
"""

import csv
import re
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from kinemix.core.body.activity import STRIDE
from kinemix.core.scene.actions import NAMES, without_blips

IDLE, WALK, RUN, JUMP, SIT, CROUCH, LIE, OTHER = range(8)
_LEFT_OUT = (
    r"human subject|playground|climb|ladder|stairs|uneven|ledge|step (over|on)|stepping|over\b"
    r"|basketball|football|skateboard|swim|baby|crawl|skip|vignettes|vacation|random|nursery|devil"
    r"|superhero|calibration|subject [AB]|box\b|object|pick|lift|roll|duck|ball walk|mount|urban"
    r"|jumps kicks|walking, (jump|stretch)|march|creep|stealth|walk crouched|bent"
    r"|reach for|laugh|pop dance|hop on|hopscotch|stretches and|cross leg|moonwalk|side ?step"
)
# The first pattern that matches gives what a trial holds, besides standing and lying.
_HOLDS: dict[str, set[int] | None] = {
    r"jumping jacks, ": None,  # left out, unless the table labels it
    r"danc|acrobat|cart ?wheel|flip|boxing|kick|punch|blocks|martial|empi|geri|heian|gedan|oiduki"
    r"|syutou|sword|yoga|salutation|lunge|hurdle|leg raise|golf - swing|baseball|pitch|charleston"
    r"|range of motion|lindy": {OTHER},
    r"\bsit": {SIT, WALK},
    r"jump|hop\b|leap": {JUMP, WALK, RUN},
    r"crouch|squat|\blie\b|\blay\b|rug pull|fall on": {CROUCH, WALK, RUN},
    r"run.*(walk|stop|stand|start)|(walk|stand|start).*run": {WALK, RUN},
    r"\brun|jog": {RUN},
    r"walk": {WALK},
    r"idle|wait|^stand$|^sway|conversation|^look|drink|^wave|gesture|phone|documents": {WALK},
}
_EXERCISES = {"jumping jacks": JUMP, "jog": RUN, "squat": CROUCH}  # any more are `OTHER`

# Metres and metres a second, on a body of 1.70 m whose hips stand at 0.885.
_LYING_HEAD, _LYING_HIPS = 0.5, 0.35
_LOW_HIPS = 0.72  # the thighs are then more than half way to level
_SEATED_THIGH = 0.8  # the cosine of its inclination, which allows for a high stool
_STRIDING = 0.35  # the faster foot's mean speed; a shuffle is slower
_RUNNING = 1.8  # the hips' mean speed, where a trial both walks and runs
_ACTIVE = 0.2  # the mean speed of legs and arms from which a standing person is not idle
_AIRBORNE, _TAKE_OFF = 0.06, 0.9  # the lower sole's height, and the hips' upward speed near it
_AROUND, _DIP = 7, 3  # steps to average over; steps of dip and landing that belong to a jump


def label(description: str, measures: dict[str, np.ndarray]) -> np.ndarray | None:
    """Each step's action, or None for a trial that is left out."""
    text = description.lower()
    holds = next((held for words, held in _HOLDS.items() if re.search(words, text)), None)
    if holds is None or ("squat" not in text and re.search(_LEFT_OUT, text, re.IGNORECASE)):
        return None
    mean = {name: uniform_filter1d(values, _AROUND) for name, values in measures.items()}
    hips, moving = measures["hip_height"], mean["most_foot_speed"] > _STRIDING
    flight = (measures["least_sole"] > _AIRBORNE) & (
        maximum_filter1d(measures["rise"], _AROUND) > _TAKE_OFF
    )
    low = measures["hips_over_feet"] < _LOW_HIPS
    active = (mean["most_leg_speed"] + mean["most_arm_speed"]) / 2 > _ACTIVE
    found = {  # the later ones prevail
        OTHER: active | low | (measures["trunk_upright"] < 0.9) | (measures["most_sole"] > 0.1),
        WALK: moving,
        RUN: moving & (mean["speed"] > (_RUNNING if WALK in holds else 0)),
        CROUCH: low & (mean["speed"] < _RUNNING / 2),
        SIT: measures["most_thigh_upright"] < _SEATED_THIGH,
        JUMP: maximum_filter1d(flight, 2 * _DIP + 1),
        LIE: (measures["head_height"] < _LYING_HEAD) & (hips < _LYING_HIPS),
    }
    labels = np.full(len(hips), IDLE)
    for action, where in found.items():
        if action in holds | {LIE}:
            labels[where] = action
    return without_blips(labels)


def read_segments(path: Path) -> dict[str, np.ndarray]:
    """By file, each step's action from a table of `file`, `first_frame`, `end_frame`, `action`."""
    frames: dict[str, list[int]] = {}
    with path.open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            name = row["action"]
            action = NAMES.index(name) if name in NAMES else _EXERCISES.get(name, OTHER)
            count = int(row["end_frame"]) - int(row["first_frame"])
            frames.setdefault(row["file"], []).extend([action] * count)
    return {name: np.array(labels[::STRIDE]) for name, labels in frames.items()}
