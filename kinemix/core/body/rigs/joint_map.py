"""Joint maps: text files that say what a rig calls our joints."""

import re
from pathlib import Path

from kinemix.core.body.rigs.names import JOINT_NAMES, name_key
from kinemix.core.errors import Refusal, explained

_MAX_BYTES = 100_000
_OURS = {name_key(name): name for name in JOINT_NAMES}


def read_joint_map(path: Path) -> dict[str, str]:
    """Lines of `ours = theirs`, or two columns from a spreadsheet. `#` starts a comment."""
    pairs: dict[str, str] = {}
    with explained(f"Cannot use {path} as a joint map"):
        if not path.is_file() or path.stat().st_size > _MAX_BYTES:
            raise Refusal(f"it is not a file of up to {_MAX_BYTES // 1000} kB")
        for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
            if not (words := re.sub(r"(^|\s)#.*", "", line).strip(" \t\"',;{}")).strip():
                continue
            first, rest = [*re.split(r"[=:,;\s]+", words, maxsplit=1), ""][:2]
            theirs = re.split(r"[,;\t]", rest)[0].strip(" \"'")  # further columns hold remarks
            if (ours := _OURS.get(name_key(first))) is None:
                raise Refusal(f"line {number} starts with {first[:40]!r}, not a kinemix joint")
            if ours in pairs:
                raise Refusal(f"line {number} is the second for {ours}")
            if not name_key(theirs):
                raise Refusal(f"line {number} does not say what the rig calls {ours}")
            pairs[ours] = theirs
        if not pairs:
            raise Refusal("it has no lines like 'LeftArm = their name'")
    return pairs
