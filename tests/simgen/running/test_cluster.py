import os
import subprocess
import sys
from pathlib import Path

import pytest

from scenarios.errors import RunError
from simgen.running.cluster import slots
from tests.processes import ROOT, contents, in_namespaces


def test_a_ray_cluster_that_loses_a_node_gives_the_same_data(job, expected, tmp_path):
    # Ray sees nothing but loopback, and its processes end with the namespace.
    isolated = in_namespaces("--net", "--pid", "--fork", "--kill-child", "--mount-proc")
    command = [*isolated, sys.executable, Path(__file__).with_name("two_nodes.py"), tmp_path, *job]
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONPATH": str(ROOT)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "clips under way when the node died: 2" in result.stdout and "workers: 2" in result.stdout
    assert contents(tmp_path) == expected


def test_gpus_set_the_number_of_slots_unless_the_cpu_is_asked_for():
    assert [slots({"CPU": 64, "GPU": 4}, device) for device in ("auto", "cuda", "cpu")] == [4, 4, 64]
    with pytest.raises(RunError, match="no GPU"):
        slots({"CPU": 64}, "cuda")
