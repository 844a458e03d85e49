import cv2
import numpy as np
import pytest

from kinemix.core.cues.base import Detection
from kinemix.core.people.liveness import Liveness
from tests.actors import Actor, clothes


@pytest.mark.parametrize("shake", [0.0, 1.0], ids=["tripod", "hand-held"])
@pytest.mark.parametrize(("sway", "alive"), [(0.0, False), (1.5, True)], ids=["poster", "person"])
def test_a_sway_of_two_centimetres_tells_a_person_from_a_poster(shake, sway, alive):
    rng, actor = np.random.default_rng(0), Actor(lambda _: 320, clothes(0))
    wall, body = cv2.GaussianBlur(
        rng.normal(128, 250, (2, 360, 640)).transpose(1, 2, 0), (0, 0), 2
    ).transpose(2, 0, 1)

    def seen(time):
        image, own = wall.copy(), np.s_[110:260, 295:345]
        image[own] = cv2.warpAffine(
            body, np.array([[1, 0, sway * min(time, 1)], [0, 1, 0]]), (640, 360)
        )[own]
        camera = cv2.getRotationMatrix2D((200, 100), 3 * shake * time, 1 + 0.02 * shake * time)
        image = cv2.warpAffine(image, camera, (640, 360)) + rng.normal(0, 3, image.shape)
        keypoints = actor.keypoints(time)
        keypoints[:, :2] = keypoints @ camera.T + rng.normal(0, 1, (14, 2))
        found = Detection(
            time=time,
            region=actor.region(time),
            keypoints=keypoints,
            colours=actor.colours,
            sure=True,
        )
        return cv2.cvtColor(image.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR), found

    liveness = Liveness(*seen(0.0))
    assert any(liveness.check(*seen(time), False) for time in np.arange(0.2, 2, 0.2)) == alive
