"""Getting the landmark networks: once, from Google's own package, into the user's cache."""

import hashlib
import importlib.util
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Collection
from pathlib import Path

from platformdirs import user_cache_path

from kinemix.core.errors import KinemixError
from kinemix.core.files import replacing
from kinemix.core.progress import Progress

DETECTOR, LANDMARKER = "pose_detection.tflite", "pose_landmark_full.tflite"
HAND, BEST_HAND = "hand_landmark_lite.tflite", "hand_landmark_full.tflite"
FACE = "face_landmark_with_attention.tflite"
BODY_NETWORKS = DETECTOR, LANDMARKER
CHECKSUMS = {
    DETECTOR: "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    LANDMARKER: "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    HAND: "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6",
    BEST_HAND: "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",
    FACE: "e06a804e0144f9929eda782122916b35d60c697c3c9344013ca2bbe76a6ce2b4",
}
# The last release that holds the networks. The wheel is only unzipped, so it suits any system.
_WHEEL = "mediapipe==0.10.21 --platform=manylinux_2_28_x86_64 --python-version=3.11"
_OPTIONS = "--no-deps --only-binary=:all: --no-cache-dir --no-input --retries=1 --progress-bar=raw"
_DOWNLOADING = "Downloading the landmark networks (36 MB, once)"


class NetworksUnavailableError(KinemixError):
    """The landmarks cue cannot run here, through no fault in the user's settings."""


def find_networks(
    folder: Path | None, progress: Progress, wanted: Collection[str] = BODY_NETWORKS
) -> Path:
    """A folder with the `wanted` networks intact: the one given, or the cache, filled if need be.

    One download brings them all.
    """
    if importlib.util.find_spec("ai_edge_litert") is None:
        raise NetworksUnavailableError(
            "LiteRT, which runs the landmark networks, is not installed."
        )
    if folder is not None:
        if faulty := _faulty(folder, wanted):
            raise KinemixError(f"{folder / faulty[0]} is missing, or is not the expected network.")
        return folder
    cache = cache_folder()
    if _faulty(cache, wanted):
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory() as scratch:
                _unpack(_download(Path(scratch), progress), cache)
        except (OSError, KinemixError, zipfile.BadZipFile) as error:
            if progress.cancelled:  # which is no reason to fall back on another cue
                raise KinemixError("Stopped while downloading the landmark networks.") from error
            message = f"The landmark networks could not be downloaded: {str(error).rstrip('.')}."
            raise NetworksUnavailableError(message) from error
    return cache


def networks_at_hand(folder: Path | None) -> Path | None:
    """The same for the body's networks, if that takes no download."""
    folder = folder or cache_folder()
    usable = importlib.util.find_spec("ai_edge_litert") and not _faulty(folder, BODY_NETWORKS)
    return folder if usable else None


def cache_folder() -> Path:
    return user_cache_path("kinemix", appauthor=False) / "networks"


def _faulty(folder: Path, wanted: Collection[str]) -> list[str]:
    paths = (folder / name for name in wanted)
    return [p.name for p in paths if not (p.is_file() and _intact(p.name, p.read_bytes()))]


def _intact(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == CHECKSUMS[name]


def _download(folder: Path, progress: Progress) -> Path:
    """Fetch the wheel with pip, which knows the user's index, proxy and certificates."""
    progress.advance(_DOWNLOADING, 0, 100, "%")
    command = [sys.executable, "-I", "-u", "-m", "pip", "download", *_WHEEL.split()]
    command += [
        *_OPTIONS.split(),
        "--timeout=15",
        "--disable-pip-version-check",
        f"--dest={folder}",
    ]
    said = []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as pip:
        for line in pip.stdout or ():
            match line.split():
                case ["Progress", done, "of", total] if int(total):
                    progress.advance(_DOWNLOADING, 100 * int(done) // int(total), 100, "%")
                case [_, *_]:
                    said.append(line.strip())
            if progress.cancelled:
                pip.terminate()
    wheel = next(folder.glob("*.whl"), None)
    if wheel is None:
        raise KinemixError(_cause(said))
    return wheel


def _cause(said: list[str]) -> str:
    """Why pip failed, from the lines that it printed."""
    # After a failed connection pip's last words are "No matching distribution", which mislead.
    retries = [line for line in said if "connection broken by" in line]
    if retries:
        reason = retries[-1].partition("connection broken by")[2].rpartition("': ")[0]
        reason = re.sub(r"<.*?>[:,]?|[()'\"]", " ", reason)  # object addresses and quotes
        cause = f"the package index cannot be reached ({' '.join(reason.split())})"
    else:
        cause = f'pip says "{said[-1].removeprefix("ERROR: ")}"' if said else "pip failed"
    return re.sub(r"\w+://\S+", "(an address)", cause)  # an index's may hold a token


def _unpack(wheel: Path, cache: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        members = {member.rpartition("/")[2]: member for member in archive.namelist()}
        for name in CHECKSUMS:
            if name not in members or not _intact(name, content := archive.read(members[name])):
                raise KinemixError(f"{name} came with the wrong checksum")
            with replacing(cache / name) as draft:
                draft.write_bytes(content)
