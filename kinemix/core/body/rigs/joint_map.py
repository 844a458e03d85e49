"""Joint maps: text files that say what a rig calls our joints."""

import re
from pathlib import Path

from kinemix.core.body.rigs.names import JOINT_NAMES, name_key
from kinemix.core.errors import KinemixError, explained

_MAX_MAP_BYTES = 100_000


def read_joint_map(path: Path) -> dict[str, str]:
    """Lines of `ours = theirs`, or two columns from a spreadsheet. `#` starts a comment."""
    with explained(f"Cannot read {path}"):
        if path.stat().st_size > _MAX_MAP_BYTES:
            raise KinemixError(f"{path} is too large to be a joint map.")
        lines = path.read_text("utf-8-sig", "replace").splitlines()
    known, pairs = {name_key(name): name for name in JOINT_NAMES}, {}
    for number, line in enumerate(lines, 1):
        words = line.partition("#")[0].strip(" \t\"',;{}")
        if words.strip():
            ours, theirs = [*re.split(r"[=:,;\s]+", words, maxsplit=1), ""][:2]
            if (name := known.get(name_key(ours))) is None or name in pairs or not name_key(theirs):
                raise KinemixError(
                    f"Line {number} of {path} should read like 'LeftArm = their name', and start "
                    f"with a kinemix joint that has no line yet, not with {ours[:40]!r}."
                )
            # Further columns hold remarks.
            pairs[name] = re.split(r"[,;\t]", theirs)[0].strip(" \"'")
    if not pairs:
        raise KinemixError(f"{path} has no lines like 'LeftArm = their name'.")
    return pairs
