import pytest

import simgen
from tests.baselines.tiny import train_tiny


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    """Fresh shards: a clip of four frames in each split."""
    overrides = {"clips": 3, "duration_s": 4 / 15, "birds.count": 1}
    return simgen.generate("smoke", tmp_path_factory.mktemp("shards"), overrides=overrides, workers=1, progress=False)


@pytest.fixture(scope="session")
def overfitted(shards, tmp_path_factory):
    """The folder of a run of `center` that has learnt the four training frames."""
    folder = tmp_path_factory.mktemp("overfitted")
    train_tiny("center", shards, folder, max_steps=300, batch_size=8, learning_rate=5e-3, pool=32)
    return folder
