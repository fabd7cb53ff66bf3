import shutil

import pytest

from tests.faults.servers import seed
from tests.jurybox.installation import environment


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """An embedded installation, which tests copy."""
    folder = tmp_path_factory.mktemp("seeded")
    facts = seed(environment(folder))
    facts.folder = folder
    return facts


@pytest.fixture
def folder(world, tmp_path):
    return shutil.copytree(world.folder, tmp_path / "data")
