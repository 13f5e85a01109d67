import json
import subprocess

import pytest

from tests.processes import ROOT


@pytest.fixture
def check(tmp_path):
    def run(environment, script, *arguments):
        command = [ROOT / f".venv-{environment}/bin/python", "-I", ROOT / "tests/interop/checkers" / script, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run
