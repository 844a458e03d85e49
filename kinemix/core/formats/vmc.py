"""Live output to avatar programs: the Virtual Motion Capture protocol, over OSC and UDP.

See https://protocol.vmc.info/english. Its frame is Unity's, which is left-handed: the avatar faces
+Z with its left towards -X. Bones are relative to their parents, and unturned in the T-pose.
"""

import socket
import struct
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import numpy as np
from pythonosc.osc_message_builder import build_msg

from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.errors import KinemixError
from kinemix.core.formats.vmc_names import PART_BONES, blend_shapes, check_choices
from kinemix.core.formats.vmc_stance import RIG, Stance
from kinemix.core.scene.poses import Poses

if TYPE_CHECKING:
    from kinemix.core.body.character import Character

USUAL_PORT = 39539
# Seconds: the pose outlasts a blink of the tracker, then eases to idle, and back on a return.
HOLD, EASE_OUT, EASE_IN = 0.3, 1.0, 0.4

_BUNDLE = b"#bundle\0" + struct.pack(">Q", 1)  # with OSC's time for "at once"
_PER_PACKET = 16  # messages of up to 88 bytes, which keeps a packet within one Ethernet frame


class VmcSender:
    """Sends poses to `address`, which is "host" or "host:port".

    Fingers, eyes and blend shapes are sent once poses have had them. `names` is one of `NAMINGS`,
    for the blend shapes. The `PARTS` in `skip` are left to another program. With a `character`,
    bones have its own rest rotations instead of normalised ones. These and `mirror` may be set, and
    `recentre` called, from another thread than the one that sends.
    """

    def __init__(
        self,
        address: str,
        *,
        mirror: bool = False,
        names: str = "vrm0",
        skip: Collection[str] = (),
        character: "Character | None" = None,
    ) -> None:
        check_choices(names, skip)
        self.mirror, self.names, self.skip, self.character = mirror, names, skip, character
        self.error = ""  # why the latest frame could not be sent, if it could not
        self._address, self._target = address, _resolve(address)
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._origin: np.ndarray | None = None
        self._heading = np.eye(3)
        self._recentring = False
        self._has_hands = self._has_face = False
        self._idle = Stance.idle()
        self._sent = self._left = self._idle  # the latest stance, and the one being eased out of
        self._present: bool | None = None
        self._since = self._time = -np.inf
        self._ease_in = 0.0

    def recentre(self) -> None:
        """Put the avatar at the origin, facing forward, as the person next stands."""
        self._recentring = True

    def send(self, time: float, poses: Poses | None) -> None:
        """Send one frame at `time` seconds. Go on calling with None while nobody is seen."""
        present = poses is not None
        if time < self._time:  # a seek or a new source: finish any easing
            self._since = -np.inf
        if present != self._present and self._present is not None:
            self._ease_in = min(time - self._since, EASE_IN)
            self._left, self._since = self._sent, time
        self._present, self._time = present, time
        if poses is None:
            self._sent = self._left.towards(self._idle, (time - self._since - HOLD) / EASE_OUT)
        else:
            stance = self._follow(poses)
            self._sent = self._left.towards(stance, (time - self._since) / (self._ease_in + 1e-6))
        character = self.character
        stance = self._sent.on(character) if character else self._sent
        present_bones = character.own_bones.joints if character else range(len(RIG))
        self._transmit(time, stance.reflected(), {RIG.names[joint] for joint in present_bones})

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> "VmcSender":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self, poses: Poses) -> Stance:
        if self._origin is None or self._recentring:
            self._origin = poses.joints[0] * [1, 0, 1]
        if self._recentring:
            x, _, z = poses.rotations[0, :, 0]
            self._heading = from_vector(np.array([0, np.arctan2(z, x), 0], float))
            self._recentring = False
        joints = rotate(self._heading, poses.joints - self._origin)
        stance = Stance.of(joints, self._heading @ poses.rotations, poses.fingers, poses.face)
        self._idle = replace(self._idle, offsets=stance.offsets)
        self._has_hands, self._has_face = poses.has_hands, poses.face.size > 0
        return stance.mirrored() if self.mirror else stance

    def _transmit(self, time: float, stance: Stance, joints: set[str]) -> None:
        skip, bones = set(self.skip), np.hstack([stance.offsets, stance.turns]).tolist()
        if not self._has_hands:
            skip.add("fingers")
        if not self._has_face:
            skip |= {"eyes", "expressions"}
        root = _message("Root/Pos", "root", *stance.root.tolist(), 0, 0, 0, 1)
        messages = [] if "body" in skip else [root]
        for part, names in PART_BONES.items():
            if part not in skip:
                messages += [
                    _message("Bone/Pos", theirs, *bones[RIG.index[ours]])
                    for ours, theirs in names.items()
                    if ours in joints
                ]
        if shapes := blend_shapes(stance.face, self.names, skip):
            messages += [_message("Blend/Val", *shape) for shape in shapes.items()]
            messages.append(_message("Blend/Apply", None))
        messages += [_message("OK", 1), _message("T", None, time)]
        try:
            for start in range(0, len(messages), _PER_PACKET):
                packet = _BUNDLE + b"".join(messages[start : start + _PER_PACKET])
                self._socket.sendto(packet, self._target)
            self.error = ""
        except OSError as error:  # a network that drops out must not end the take
            self.error = f"Cannot send VMC to {self._address}: {error.strerror or error}."


def _message(address: str, first: str | int | None, *numbers: float) -> bytes:
    """An element of an OSC bundle, whose arguments are `first`, if any, and then floats."""
    return _opening(address, first, len(numbers)) + struct.pack(f">{len(numbers)}f", *numbers)


@cache
def _opening(address: str, first: str | int | None, count: int) -> bytes:
    """Such an element without its floats. Building them whole would take milliseconds a frame."""
    arguments = [*([] if first is None else [first]), *[0.0] * count]
    message = build_msg(f"/VMC/Ext/{address}", arguments).dgram
    return struct.pack(">i", len(message)) + message[: len(message) - 4 * count]


def _resolve(address: str) -> tuple[str, int]:
    """The IPv4 address and port, looked up once so that no frame waits for DNS."""
    try:
        parts = urlsplit(f"//{address.strip()}")
        if not parts.hostname or parts.hostname.isdigit() or parts.path or parts.port == 0:
            raise ValueError(address)
        return socket.gethostbyname(parts.hostname), parts.port or USUAL_PORT
    except ValueError:
        raise KinemixError(
            f"A VMC address is HOST or HOST:PORT, such as 127.0.0.1:{USUAL_PORT}, not {address!r}."
        ) from None
    except OSError as error:
        raise KinemixError(f"Cannot find the VMC host in {address!r}.") from error
