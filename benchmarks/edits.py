"""Edits and alternatives, against reference joints.

    python -m benchmarks.edits drags|choices|searches|latency FOLDER [--tracks FOLDER]

FOLDER holds videos, each with its reference beside it: laas-parkour, or what benchmarks.renders
makes. Tracks are kept in the second folder, if it is given, and used again.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter, process_time

import numpy as np

import kinemix
from kinemix.app.studio.doubt import Overview
from kinemix.core.body.limbs import CHAINS, LIMB_NAMES, WRONG, chain_angle
from kinemix.core.body.rotations import unit
from kinemix.core.body.skeleton import BODY, LIMBS
from kinemix.core.editing.searches import SEARCHES
from kinemix.core.evaluation import LIMB_NAMES as REFERENCE_NAMES
from kinemix.core.evaluation import similarity
from kinemix.core.scene.choices import chosen_joints

SLOTS = np.array([[LIMBS.tolist().index(joint) for joint in chain] for chain in CHAINS])
SHORTEST = 0.15  # seconds that a limb must be wrong for to be worth fixing


@dataclass
class Clip:
    name: str
    track: kinemix.Track
    truth: np.ndarray  # [N, 12, 3]
    pixels: np.ndarray  # [N, 12, 2]
    valid: np.ndarray  # [N]

    def true_joints(self, joints: np.ndarray, rows: slice | list[int]) -> np.ndarray:
        """The truth [n, 12, 3] of these rows, turned to fit `joints` [n, J, 3]."""
        pair = self.truth[rows], joints[:, LIMBS]
        truth, ours = (points - points.mean(1, keepdims=True) for points in pair)
        return truth @ similarity(truth, ours)[1]

    def errors(self, joints: np.ndarray, rows: slice | list[int] = slice(None)) -> np.ndarray:
        """Each limb's error [n, 4] in degrees, or 0 where there is no truth."""
        angles = chain_angle(joints[:, CHAINS], self.true_joints(joints, rows)[:, SLOTS])
        return angles * self.valid[rows, None]

    def wrong_stretches(self) -> list[tuple[int, slice]]:
        """Each limb and its frames, the one with the most error first."""
        errors, time, found = self.errors(self.track.joints), self.track.time, []
        for limb in range(4):
            edges = np.diff(errors[:, limb] > WRONG, prepend=False, append=False)
            runs = np.flatnonzero(edges).reshape(-1, 2).tolist()
            found += [(limb, slice(a, b)) for a, b in runs if time[b - 1] - time[a] >= SHORTEST]
        return sorted(found, key=lambda each: -errors[each[1], each[0]].sum())


def clips(folder: Path, cache: Path | None) -> Iterator[Clip]:
    """Those with one person."""
    for video in sorted([*folder.glob("*.mp4"), *folder.glob("*.mkv")]):
        reference = video.with_suffix(".npz")
        if not reference.exists() or video.with_suffix(".2.npz").exists() or "-view" in video.stem:
            continue
        if cache and (saved := cache / reference.name).exists():
            track = kinemix.solve(kinemix.load_track(saved).evidence)
        else:
            track = kinemix.track(video)
            if cache:
                kinemix.export(track, cache / reference.name)
        with np.load(reference) as file:
            order = [list(file["names"]).index(name) for name in REFERENCE_NAMES]
            valid, pixels = file["valid"] & track.tracked, file["joints2d"][:, order]
            truth = np.where(valid[:, None, None], file["joints"][:, order], track.joints[:, LIMBS])
        # The pixels of laas-parkour are those of its anamorphic source.
        wider = track.evidence.camera.width / 720 if folder.name == "laas-parkour" else 1
        yield Clip(video.stem, track, truth, pixels * [wider, 1], valid)


def drag(clip: Clip, limb: int, rows: slice, frame: int) -> tuple[float, float, float]:
    """Percent less error over the stretch, mm of change 2 s beyond it, and pixels missed."""
    track, joints, pixels = clip.track, CHAINS[limb, 1:], clip.pixels[frame, SLOTS[limb, 1:]]
    moves = [
        kinemix.Move(frame, BODY.names[j], pixel=p) for j, p in zip(joints, pixels, strict=True)
    ]
    fixed = kinemix.edit(track, *moves)
    before, after = (clip.errors(each.joints)[rows, limb].mean() for each in (track, fixed))
    beyond = (track.time < track.time[rows][0] - 2) | (track.time > track.time[rows][-1] + 2)
    change = np.linalg.norm(fixed.joints - track.joints, axis=-1)[beyond].max(initial=0)
    miss = np.linalg.norm(fixed.poses.pixels[frame, joints] - pixels, axis=1).max()
    return 100 * (1 - after / before), 1000 * change, miss


def drags(found: list[Clip]) -> None:
    print("| clip | limb | frames | less error, % | beyond, mm | miss, px |")
    worst, middle = [], []
    for clip in found:
        for limb, rows in clip.wrong_stretches()[:1]:
            frame = rows.start + int(clip.errors(clip.track.joints)[rows, limb].argmax())
            worst.append(drag(clip, limb, rows, frame))
            middle.append(drag(clip, limb, rows, (rows.start + rows.stop) // 2))
            figures = " | ".join(f"{value:.0f}" for value in worst[-1])
            print(f"| {clip.name} | {LIMB_NAMES[limb]} | {rows.stop - rows.start} | {figures} |")
    for name, results in (("worst", worst), ("middle", middle)):
        gain, beyond, miss = np.transpose(results)
        print(
            f"At the {name} frame: {gain.mean():.0f}% less error (median {np.median(gain):.0f}), "
            f"at most {beyond.max():.0f} mm beyond, median miss {np.median(miss):.1f} px"
        )


def choices(found: list[Clip]) -> None:
    """How far the result is from a chosen hypothesis, at the joint where it is furthest."""
    misses = []
    for clip in found:
        track = clip.track
        apart = np.linalg.norm(track.hypotheses - track.joints[:, None], axis=-1).max(-1)
        apart *= (track.weights > 0) * track.tracked[:, None]
        for part in np.array_split(np.arange(len(track)), 2):
            row, hypothesis = np.unravel_index(apart[part].argmax(), apart[part].shape)
            frame = int(part[row])
            joints = kinemix.choose(track, frame, int(hypothesis)).joints[frame]
            misses.append(
                np.linalg.norm(joints - track.hypotheses[frame, hypothesis], axis=1).max()
            )
    cm = 100 * np.array(misses)
    print(
        f"{len(cm)}: median {np.median(cm):.1f} cm, worst {cm.max():.1f}, {(cm > 3).sum()} over 3"
    )


def flipped(clip: Clip, frame: int, limb: int, error: float) -> bool:
    """Whether pointing the forearm or shin the other way in depth would halve a limb's error."""
    joints, (_, middle, end) = clip.track.joints[[frame]], CHAINS[limb]
    away = unit(joints[0, end] - clip.track.poses.eye[frame])
    joints[0, end] -= 2 * ((joints[0, end] - joints[0, middle]) @ away) * away
    return bool(clip.errors(joints, [frame])[0, limb] <= error / 2)


def searches(found: list[Clip], names: list[str], step: int) -> None:
    """A right answer halves a wrong limb's error, and is among its first four alternatives."""
    cases = [
        (clip, int(frame), int(limb), error)
        for clip in found
        for (frame, limb), error in np.ndenumerate(clip.errors(clip.track.joints))
        if error > WRONG
    ]
    flips = [case for case in cases if flipped(*case)]
    print(f"{len(cases)} wrong limbs, of which {len(flips)} are depth flips; every {step} is tried")
    print("| search | wrong limbs, % | depth flips, % | ms | right answers a second |")
    for name in names:
        start, shares = process_time(), []
        for tried in (cases[::step], flips[:: max(step // 4, 1)]):
            shares.append([_rescued(*case, name) for case in tried])
        seconds, right = process_time() - start, np.concatenate(shares)
        found_for = " | ".join(f"{100 * np.mean(each):.0f}" if each else "" for each in shares)
        speed = f"{1000 * seconds / len(right):.0f} | {right.sum() / seconds:.1f}"
        print(f"| {name} | {found_for} | {speed} |")


def _rescued(clip: Clip, frame: int, limb: int, error: float, search: str) -> bool:
    options = kinemix.alternatives(clip.track, frame, LIMB_NAMES[limb], search)[:4]
    poses = [chosen_joints(clip.track, option, clip.track.joints[frame]) for option in options]
    return any(clip.errors(pose[None], [frame])[0, limb] <= error / 2 for pose in poses)


def latency(found: list[Clip]) -> None:
    """A wrist dragged 40 pixels, until the window has the new motion and its timeline.

    The take is the longest clip, there and back again for ten minutes.
    """
    short = max(found, key=lambda clip: clip.track.tracked.sum()).track
    rows = np.resize(np.r_[: len(short), len(short) - 2 : 0 : -1], 18_000)
    sightings = replace(short.evidence.sightings[rows], time=np.arange(len(rows)) / 30)
    track, times = kinemix.solve(replace(short.evidence, sightings=sightings)), []
    overview = Overview.of(track)
    for frame in np.flatnonzero(track.tracked)[500::1499].tolist():
        pixel = track.poses.pixels[frame, BODY.index["LeftHand"]] + 28
        start = perf_counter()
        old, track = track, kinemix.edit(track, kinemix.Move(frame, "LeftHand", pixel=pixel))
        overview = overview.after(old, track)
        times.append(1000 * (perf_counter() - start))
    print(f"first {times[0]:.0f} ms, median {np.median(times[1:]):.0f}, most {max(times[1:]):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["drags", "choices", "searches", "latency"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tracks", type=Path)
    parser.add_argument("--searches", nargs="+", default=list(SEARCHES))
    parser.add_argument("--step", type=int, default=16)
    given = parser.parse_args()
    found = list(clips(given.folder, given.tracks))
    if given.measure == "searches":
        searches(found, given.searches, given.step)
    else:
        {"drags": drags, "choices": choices, "latency": latency}[given.measure](found)


if __name__ == "__main__":
    main()
