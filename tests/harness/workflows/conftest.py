import json

import pytest
from click.testing import CliRunner

from jurybox.cli import jurybox


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """Shared, so that each workflow is validated once."""
    return tmp_path_factory.mktemp("runs")


@pytest.fixture
def workflow_command(runs):
    def invoke(*words, status=0):
        env = {"JURYBOX_RUNS_DIR": str(runs)}
        done = CliRunner().invoke(jurybox, ["workflow", *map(str, words)], env=env, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in words else done.output

    return invoke
