"""A folder of BVH files as clips on the kinemix skeleton."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinemix.core.body.motion import Motion
from kinemix.core.body.resample import resample
from kinemix.core.body.rigs.from_rig import from_rig
from kinemix.core.errors import KinemixError
from kinemix.core.formats.bvh_reader import read_bvh

RATE = 30.0
LEAST_SECONDS = 5.0  # of motion, for a fifth of it to be a fair test
_FEWEST_FRAMES = 3  # a shorter file is a pose, such as a rig's T-pose, and not a motion
# Walking, running, jumping, basketball, exercises and idling, by people whom training never sees.
HELD_OUT = frozenset(["cmu/02", "cmu/06", "cmu/07", "cmu/09", "uiprmd/s03", "reactidle/009"])
HELD_OUT |= {"cmu/74", "cmu/87", "cmu/113", "cmu/124"}  # and athletic motion


@dataclass(frozen=True)
class Clip:
    name: str
    subject: str
    description: str
    motion: Motion  # at RATE


def read_clips(folder: Path, joint_map: Mapping[str, str] | None = None) -> list[Clip]:
    """Every BVH file under `folder`, retargeted. Subjects come from any `index.tsv` in it."""
    if not folder.is_dir():
        raise KinemixError(f"There is no folder {folder}.")
    index: dict[Path, dict[str, str]] = {}
    for table in folder.rglob("index.tsv"):
        with table.open(encoding="utf-8-sig", errors="replace") as file:
            rows = csv.DictReader(file, delimiter="\t")
            index |= {table.parent / (row.get("file") or ""): row for row in rows}
    clips = []
    for path in sorted(folder.rglob("[!.]*.[bB][vV][hH]")):
        name = path.relative_to(folder).as_posix()
        row = index.get(path, {})
        subject = f"{row.get('set', '')}/{row['subject']}" if row.get("subject") else name
        motion = _read_motion(path, joint_map)
        if len(motion.time) >= _FEWEST_FRAMES:
            clips.append(Clip(name, subject, row.get("description") or "", motion))
    if not clips:
        raise KinemixError(
            f"There are no BVH files of {_FEWEST_FRAMES} frames or more in {folder}."
        )
    return clips


def _read_motion(path: Path, joint_map: Mapping[str, str] | None) -> Motion:
    rig = read_bvh(path)
    try:
        motion = from_rig(rig, joint_map)
    except KinemixError as error:
        raise KinemixError(f"{path}: {error}") from None
    if abs(rig.frame_time * RATE - 1) < 0.002:
        return motion
    return resample(motion, np.arange(0, motion.time[-1] + 1e-3, 1 / RATE))


def split(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Clips to train on and clips to test on, with no subject in both."""
    subjects = sorted({clip.subject for clip in clips})
    held = HELD_OUT.intersection(subjects) or set(subjects[-1::-8])
    return [c for c in clips if c.subject not in held], [c for c in clips if c.subject in held]


def split_takes(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Takes to learn from and takes to test on: every fifth, or the last fifth of each of a few."""
    seconds = sum(len(clip.motion.time) for clip in clips) / RATE
    if seconds < LEAST_SECONDS:
        raise KinemixError(f"At least {LEAST_SECONDS:g} s of motion are needed, not {seconds:.1f}.")
    if len(clips) >= 5:
        return [clip for number, clip in enumerate(clips) if number % 5 != 4], clips[4::5]
    seen, unseen = [], []
    for clip in clips:
        cut = len(clip.motion.time) * 4 // 5
        if cut < RATE / 2:  # too short to share
            seen.append(clip)
            continue
        seen.append(replace(clip, motion=_span(clip.motion, slice(cut))))
        unseen.append(replace(clip, motion=_span(clip.motion, slice(cut, None))))
    return seen, unseen


def _span(motion: Motion, rows: slice) -> Motion:
    return Motion(motion.time[rows], motion.root[rows], motion.rotations[rows], motion.skeleton)
