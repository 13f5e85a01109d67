from contextlib import ExitStack, closing

import pytest

import simgen
from sensors.jit import use_device
from simgen.stages.embedded.stage import EmbeddedStage
from tests.exports import record_mixed
from tests.standin import StandIn

use_device("cpu")


def pytest_addoption(parser):
    parser.addoption("--carla", metavar="HOST:PORT", help="Test the CARLA stage on this server, not on the stand-in.")


@pytest.fixture(scope="session")
def embedded():
    return EmbeddedStage()


@pytest.fixture(scope="session")
def carla(request):
    """The CARLA stage, on the server that was given or else on a stand-in."""
    pytest.importorskip("carla")
    from simgen.stages.carla.stage import CarlaStage

    with ExitStack() as stack:
        address = request.config.getoption("--carla") or stack.enter_context(closing(StandIn())).address
        yield stack.enter_context(closing(CarlaStage(address)))


@pytest.fixture(scope="session", params=["embedded", "carla"])
def stage(request):
    """Each back end in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """The smoke preset, for tests that only read it."""
    return simgen.generate("smoke", tmp_path_factory.mktemp("smoke"), progress=False)


@pytest.fixture(scope="session")
def mixed(embedded, tmp_path_factory):
    """A dataset with every split and level of difficulty, birds, and drones that go out of sight."""
    return record_mixed(embedded, tmp_path_factory.mktemp("mixed"))
