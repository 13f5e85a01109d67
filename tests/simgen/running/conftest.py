import pytest

from tests.processes import contents, run


@pytest.fixture(scope="package")
def job():
    """Arguments for four clips, in a weather that uses every random source."""
    return [
        "generate",
        "smoke",
        "--set",
        "clips=4",
        "--set",
        "weathers=rain_night",
        "--set",
        "birds.count=1",
        "--set",
        "duration_s=2",
    ]


@pytest.fixture(scope="package")
def unbroken(job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert run(*job, "--out", folder, "--workers", 1).returncode == 0
    return folder


@pytest.fixture(scope="package")
def expected(unbroken):
    return contents(unbroken)
