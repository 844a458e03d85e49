"""Getting the heavy landmark network, which no package holds, from where MediaPipe's build does."""

import hashlib
import http.client
import urllib.request
from pathlib import Path

from kinemix.core.errors import KinemixError
from kinemix.core.files import replacing
from kinemix.core.progress import Progress

HEAVY = "pose_landmark_heavy.tflite"
CHECKSUM = "59e42d71bcd44cbdbabc419f0ff76686595fd265419566bd4009ef703ea8e1fe"
URL = f"https://storage.googleapis.com/mediapipe-assets/{HEAVY}?generation=1661875897944151"
_SIZE = 27_709_200  # bytes
_DOWNLOADING = "Downloading the heavy landmark network (28 MB, once)"


def has_heavy(folder: Path) -> bool:
    path = folder / HEAVY
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == CHECKSUM


def fetch_heavy(folder: Path, progress: Progress, download: bool) -> None:
    """Make sure that the network is in `folder`, intact."""
    if has_heavy(folder):
        return
    if not download:
        raise KinemixError(f"{folder / HEAVY} is missing, or is not the expected network.")
    try:
        content = _download(progress)
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", None) or error
        raise KinemixError(
            f"The best quality needs the heavy landmark network, which could not be downloaded "
            f"({cause}), so use the balanced quality or put {HEAVY} into {folder}."
        ) from error
    with replacing(folder / HEAVY) as draft:
        draft.write_bytes(content)


def _download(progress: Progress) -> bytearray:
    content = bytearray()
    progress.advance(_DOWNLOADING, 0, 100, "%")
    with urllib.request.urlopen(URL, timeout=15) as response:
        while len(content) <= _SIZE and (chunk := response.read1(1 << 18)):
            if progress.cancelled:
                raise KinemixError("Stopped while downloading the heavy landmark network.")
            content += chunk
            progress.advance(_DOWNLOADING, min(100 * len(content) // _SIZE, 100), 100, "%")
    if hashlib.sha256(content).hexdigest() != CHECKSUM:
        raise OSError("it came with the wrong checksum")
    return content
