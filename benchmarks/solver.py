"""Jumps, travel, sport and scenes: what the solver makes of them.

python -m benchmarks.renders DATA RENDERS
python -m benchmarks.solver DATA RENDERS [--causal]
"""

import argparse
from pathlib import Path

import numpy as np

import kinemix
from benchmarks.common import header, row
from kinemix.core.body import legs
from kinemix.core.body.skeleton import LIMBS
from kinemix.core.evaluation import Reference, Scores, extensions, hip_rise
from kinemix.core.scene.track import Track

MEASURES = "pose", "clip", "path", "jitter", "slide", "agility", "lag", "coverage", "travel", "limb"
_AFLOAT = 0.3  # metres above the floor, of both feet
_STRIKE = 6  # frames each way from a limb's greatest speed, in which its extension peaks


class Takes(dict[Path, Track]):
    """Each video is tracked once."""

    def __init__(self, causal: bool) -> None:
        self.settings = kinemix.Settings(causal=causal)

    def __missing__(self, video: Path) -> Track:
        return self.setdefault(video, kinemix.track(video, self.settings))

    def limbs(self, video: Path) -> tuple[np.ndarray, np.ndarray]:
        return self[video].joints[:, LIMBS], Reference.load(video.with_suffix(".npz")).joints


def videos(folder: Path, *prefixes: str) -> list[Path]:
    found = (video for prefix in prefixes for video in sorted(folder.glob(f"{prefix}*.m[pk][4v]")))
    return [video for video in found if "-view" not in video.stem]


def sets(takes: Takes, data: Path, renders: Path) -> None:
    groups = {folder.name: videos(folder, "") for folder in sorted(data.glob("reference/*/"))}
    groups["cartwheel.mp4"] = videos(data / "faults", "cartwheel")
    for prefixes in (["athletic"], ["throw", "kick"], ["floor", "sit"], ["walk", "run"]):
        groups[f"rendered {' and '.join(prefixes)}"] = videos(renders, *prefixes)
    groups |= {f"rendered {video.stem}": [video] for video in videos(renders, "camera")}
    header("Set", *MEASURES)
    for name, group in groups.items():
        mean = Scores.mean([kinemix.evaluate(takes[v], v.with_suffix(".npz")) for v in group])
        row(name, *(getattr(mean, measure) for measure in MEASURES))


def hops(takes: Takes, group: list[Path]) -> None:
    header("Hip rise, cm", *(video.stem for video in group))
    ours, truth = zip(*(map(hip_rise, takes.limbs(video)) for video in group), strict=True)
    row("true", *np.multiply(truth, 100).tolist())
    row("found", *np.multiply(ours, 100).tolist())


def walks(takes: Takes, group: list[Path]) -> None:
    header("", *(video.stem for video in group))
    row("travel", *(kinemix.evaluate(takes[v], v.with_suffix(".npz")).travel for v in group))


def peaks(takes: Takes, group: list[Path]) -> None:
    """The greatest angle in the elbow or knee of the fastest limb, around its greatest speed."""
    header("Peak extension, degrees", *(video.stem for video in group))
    found = []
    for video in group:
        ours, truth = takes.limbs(video)
        limbs, ends = ([2, 3], [4, 5]) if "kick" in video.stem else ([0, 1], [10, 11])
        speeds = np.linalg.norm(np.diff(truth[:, ends], axis=0), axis=-1)
        frame, side = np.unravel_index(speeds.argmax(), speeds.shape)
        near = slice(max(frame - _STRIKE, 0), frame + _STRIKE + 1)
        found.append([float(extensions(j[near])[:, limbs[side]].max()) for j in (truth, ours)])
    for name, values in zip(("true", "found"), zip(*found, strict=True), strict=True):
        row(name, *values)


def scenes(renders: Path, causal: bool) -> None:
    header("Scene", "True heights, m", "Found", "Distance error, cm", "at the nearest", "Afloat, %")
    for video in videos(renders, "pair", "high"):
        truths = [dict(np.load(path)) for path in renders.glob(f"{video.stem}*.npz")]

        def truth_of(track: Track, truths: list[dict[str, np.ndarray]] = truths) -> dict:
            misses = [np.abs(t["body_pixels"] - track.poses.pixels)[track.tracked] for t in truths]
            return truths[np.argmin([miss.mean() for miss in misses])]

        scene = kinemix.track_scene(video, kinemix.Settings(causal=causal))
        height = float(truth_of(scene.tracks[scene.main])["stature"])
        tracks = kinemix.track_scene(video, kinemix.Settings(causal=causal, height=height)).tracks
        own, both = [truth_of(track) for track in tracks], tracks[0].tracked & tracks[1].tracked
        ours, true = (
            np.linalg.norm((a - b)[both, 0, ::2], axis=1)
            for a, b in ([t.joints for t in tracks[:2]], [t["body_joints"] for t in own[:2]])
        )
        soles = [legs.sole_heights(t.joints[t.tracked], t.skeleton.scale).min(1) for t in tracks]
        row(
            video.stem,
            ", ".join(f"{float(truth['stature']):.2f}" for truth in own),
            ", ".join(f"{track.skeleton.stature:.2f}" for track in tracks),
            100 * float(np.abs(ours - true).mean()),
            100 * float(np.abs(ours - true)[true.argmin()]),
            100 * float((np.concatenate(soles) > _AFLOAT).mean()),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("renders", type=Path)
    parser.add_argument("--causal", action="store_true")
    options = parser.parse_args()
    takes, data, renders = Takes(options.causal), options.data, options.renders
    sets(takes, data, renders)
    hops(takes, videos(renders, "hop", "camera-tilt") + videos(data / "faults", "jump"))
    real = videos(data / "reference" / "opencap-lab", "walk")
    walks(takes, real + videos(data / "faults", "walk-far") + videos(renders, "walk", "run"))
    peaks(takes, videos(renders, "throw", "kick"))
    scenes(renders, options.causal)


if __name__ == "__main__":
    main()
