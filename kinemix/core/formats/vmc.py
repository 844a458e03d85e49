"""Live output to avatar programs: the Virtual Motion Capture protocol, over OSC and UDP.

See https://protocol.vmc.info/english. Its frame is Unity's, which is left-handed: the avatar faces
+Z with its left towards -X. Bones are relative to their parents, and unturned in the T-pose.
"""

import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient

from kinemix.core.body.quaternions import slerp, to_quaternions
from kinemix.core.body.rotations import from_vector, rotate
from kinemix.core.body.skeleton import BODY, ELBOWS, SHOULDERS
from kinemix.core.errors import KinemixError
from kinemix.core.scene.poses import Poses

USUAL_PORT = 39539
# Seconds: the pose outlasts a blink of the tracker, then eases to idle, and back on a return.
HOLD, EASE_OUT, EASE_IN = 0.3, 1.0, 0.4

# Ours to Unity's HumanBodyBones. Toes, fingers, eyes and jaw are left to other programs.
_TRUNK = {"Hips": "Hips", "Spine": "Spine", "Spine1": "Chest", "Spine2": "UpperChest"}
_LIMBS = {"Shoulder": "Shoulder", "Arm": "UpperArm", "ForeArm": "LowerArm", "Hand": "Hand"}
_LIMBS |= {"UpLeg": "UpperLeg", "Leg": "LowerLeg", "Foot": "Foot"}
BONES = _TRUNK | {"Neck": "Neck", "Head": "Head"}
BONES |= {side + a: side + b for side in ("Left", "Right") for a, b in _LIMBS.items()}
_CHEST, _UPPER_CHEST = BODY.index["Spine1"], BODY.index["Spine2"]
_PER_PACKET = 12  # messages, which keeps a packet within one Ethernet frame


@dataclass(frozen=True)
class _Stance:
    """A pose as it is sent, but still in our right-handed frame."""

    root: np.ndarray  # [3] how far the hips are from where they stand at rest
    offsets: np.ndarray  # [J, 3] from the parent, in its frame
    turns: np.ndarray  # [J, 4] quaternions relative to the parent

    @classmethod
    def of(cls, joints: np.ndarray, rotations: np.ndarray) -> "_Stance":
        # Many avatars have no UpperChest, so Chest takes its place and its turn.
        joints, rotations = joints.copy(), rotations.copy()
        joints[_CHEST], rotations[_CHEST] = joints[_UPPER_CHEST], rotations[_UPPER_CHEST]
        offsets = rotate(rotations[BODY.parents].swapaxes(1, 2), joints - joints[BODY.parents])
        # The root carries all travel, even upward, since receivers often ignore bone positions.
        offsets[0] = BODY.with_offsets(offsets).standing()[0]
        return cls(joints[0] - offsets[0], offsets, to_quaternions(BODY.to_local(rotations)))

    def reflected(self) -> "_Stance":
        """With X reversed."""
        flip = np.array([-1, 1, 1])
        return _Stance(self.root * flip, self.offsets * flip, self.turns * [1, -1, -1, 1])

    def mirrored(self) -> "_Stance":
        """As a mirror shows it: the left limbs do what the right ones did."""
        return _Stance(self.root, self.offsets[BODY.mirror], self.turns[BODY.mirror]).reflected()

    def towards(self, other: "_Stance", progress: float) -> "_Stance":
        t = min(max(progress, 0), 1)
        t = t * t * (3 - 2 * t)
        return _Stance(
            self.root + t * (other.root - self.root),
            self.offsets + t * (other.offsets - self.offsets),
            slerp(self.turns, other.turns, t),
        )


def _idle_turns() -> np.ndarray:
    """[J, 4]: standing, with the arms hanging and a little bent."""
    vectors = np.zeros((len(BODY.index), 3))
    vectors[SHOULDERS, 2] = -1.3, 1.3
    vectors[ELBOWS, 1] = -0.2, 0.2
    return to_quaternions(from_vector(vectors))


class VmcSender:
    """Sends poses to `address`, which is "host" or "host:port".

    `mirror` may be set, and `recentre` called, from another thread than the one that sends.
    """

    def __init__(self, address: str, *, mirror: bool = False) -> None:
        self.mirror = mirror
        self.error = ""  # why the latest frame could not be sent, if it could not
        self._address = address
        self._client = UDPClient(*_resolve(address))
        self._origin: np.ndarray | None = None
        self._heading = np.eye(3)
        self._recentring = False
        at_rest = _Stance.of(BODY.standing(), np.tile(np.eye(3), (len(BODY), 1, 1)))
        self._idle = _Stance(np.zeros(3), at_rest.offsets, _idle_turns())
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
        self._transmit(time, self._sent.reflected())

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> "VmcSender":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self, poses: Poses) -> _Stance:
        if self._origin is None or self._recentring:
            self._origin = poses.joints[0] * [1, 0, 1]
        if self._recentring:
            x, _, z = poses.rotations[0, :, 0]
            self._heading = from_vector(np.array([0, np.arctan2(z, x), 0], float))
            self._recentring = False
        joints = rotate(self._heading, poses.joints - self._origin)
        stance = _Stance.of(joints, self._heading @ poses.rotations)
        self._idle = _Stance(np.zeros(3), stance.offsets, self._idle.turns)
        return stance.mirrored() if self.mirror else stance

    def _transmit(self, time: float, stance: _Stance) -> None:
        bones = np.hstack([stance.offsets, stance.turns]).tolist()
        messages = [
            build_msg("/VMC/Ext/Root/Pos", ["root", *stance.root.tolist(), 0.0, 0.0, 0.0, 1.0]),
            *(build_msg("/VMC/Ext/Bone/Pos", [b, *bones[BODY.index[a]]]) for a, b in BONES.items()),
            build_msg("/VMC/Ext/OK", [1]),
            build_msg("/VMC/Ext/T", [float(time)]),
        ]
        try:
            for start in range(0, len(messages), _PER_PACKET):
                bundle = OscBundleBuilder(IMMEDIATELY)
                for message in messages[start : start + _PER_PACKET]:
                    bundle.add_content(message)
                self._client.send(bundle.build())
            self.error = ""
        except OSError as error:  # a network that drops out must not end the take
            self.error = f"Cannot send VMC to {self._address}: {error.strerror or error}."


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
