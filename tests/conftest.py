from pathlib import Path

import pytest
from hypothesis import settings

from kinemix.core.cues.landmarks.networks import NetworksUnavailableError, find_networks
from kinemix.core.progress import Progress

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of mocap, backgrounds and real clips that lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the data folder ../shared/data")
    return folder


@pytest.fixture(scope="session")
def networks():
    """The landmark networks, which kinemix downloads once."""
    try:
        return find_networks(None, Progress())
    except NetworksUnavailableError as error:
        pytest.skip(str(error))
