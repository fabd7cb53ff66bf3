import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.jurybox.installation import environment, run

FIRST_START = "from jurybox.cli.installation import migrate, start_django; start_django(None); migrate()"


def layout(folder):
    """Columns may come in another order, and SQLite numbers its own indexes."""
    with closing(sqlite3.connect(folder / "jurybox.sqlite3")) as database:
        named = database.execute("SELECT type, name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'").fetchall()
        columns = database.execute(
            "SELECT m.name, c.name, c.type, c.'notnull' FROM sqlite_master m, pragma_table_info(m.name) c"
        ).fetchall()
        return set(named), set(columns), set(database.execute("SELECT app, name FROM django_migrations"))


@pytest.mark.slow
def test_a_first_start_makes_the_same_tables_as_the_migrations(tmp_path):
    subprocess.run([sys.executable, "-c", FIRST_START], env=environment(tmp_path / "direct"), check=True)

    replayed = run(environment(tmp_path / "replayed"), "manage", "migrate")

    assert "Applying tasks.0001_initial" in replayed.stdout, replayed.stderr
    assert layout(tmp_path / "direct") == layout(tmp_path / "replayed")
