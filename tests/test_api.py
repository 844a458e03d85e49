import subprocess
import sys
from importlib import import_module

import pytest

import kinemix
from kinemix import toolkit


@pytest.mark.parametrize("module", [kinemix, toolkit])
def test_every_public_name_exists(module):
    assert all(getattr(module, name) is not None for name in module.__all__)


@pytest.mark.parametrize(
    "path",
    [
        "kinemix.core.batch.job.plan",
        "kinemix.core.batch.pool.run_jobs",
        "kinemix.core.cues.base.Status",
        "kinemix.core.formats.vmc.VmcSender",
    ],
)
def test_the_paths_that_the_first_manual_showed_still_lead_there(path):
    module, _, name = path.rpartition(".")
    assert getattr(import_module(module), name) is getattr(kinemix, name)


def test_importing_loads_no_library():
    check = "import sys, kinemix.toolkit; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
