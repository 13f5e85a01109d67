import pytest

import simgen
from sensors.jit import use_device
from simgen.stages.embedded.stage import EmbeddedStage

use_device("cpu")


@pytest.fixture(scope="session")
def embedded():
    return EmbeddedStage()


@pytest.fixture(scope="session", params=["embedded"])
def stage(request):
    """Each back end in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """The smoke preset, for tests that only read it."""
    return simgen.generate("smoke", tmp_path_factory.mktemp("smoke"), progress=False)
