"""Restores a backup into an empty database, all or nothing."""

import hashlib
import io
from contextlib import ExitStack

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from core import schema
from core.encryption import secret_keys
from core.errors import RuleError
from jurybox.backup import rows
from jurybox.backup.archive import KEYS, Backup, file_member, table_member
from jurybox.data_folder import DEMO_MARKER, DEMO_TOOLS, store_secrets


def restore_backup(backup: Backup, *, keep_keys: bool) -> None:
    """`keep_keys` writes the backup's keys to the data folder."""
    _require_empty_database()
    if not set(backup.keys) <= set(secret_keys()):
        raise RuleError(
            "The backup's secrets are encrypted with another key than this installation has. "
            f"Set JURYBOX_SECRET_KEY and JURYBOX_OLD_SECRET_KEYS from {KEYS} in the backup, which is a ZIP. "
            "In embedded mode, you can instead unset both and restore into a new data folder."
        )
    new_files = [name for name in backup.manifest.files if not _is_stored(backup, name)]
    with ExitStack() as undo:
        # SQLite can only be told outside a transaction. The references are checked before this one ends.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _load_rows(backup)
            for name in new_files:
                undo.callback(default_storage.delete, name)
                with backup.open(file_member(name)) as member:
                    default_storage.save(name, File(member))
            if keep_keys:
                store_secrets(settings.DATA_DIR, backup.keys)
            if backup.manifest.demo is not None:
                _mark_as_demo(backup.manifest.demo)
        undo.pop_all()
    # This brings the rows of an older backup up to date, and adds the triggers.
    call_command("migrate", verbosity=0, skip_checks=True)
    connection.cursor().execute("ANALYZE")


def _require_empty_database() -> None:
    if connection.introspection.table_names():
        name = connection.settings_dict["NAME"]
        raise RuleError(
            f"The database {name} is in use, and a restore never overwrites. "
            "Restore into a new data folder or an empty PostgreSQL database, before its first `jurybox serve`."
        )


def _is_stored(backup: Backup, name: str) -> bool:
    """A move to another database finds its files in place."""
    if not default_storage.exists(name):
        return False
    with default_storage.open(name) as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != backup.manifest.sha256[file_member(name)]:
            raise RuleError(f"Storage holds a different {name}, and a restore never overwrites. Use empty storage.")
    return True


def _load_rows(backup: Backup) -> None:
    tables = _create_tables(backup)
    for name, table in backup.manifest.tables.items():
        with backup.open(table_member(name)) as member:
            try:
                rows.load(tables[name], table.columns, io.BufferedReader(member, 1 << 20))  # type: ignore[type-var]
            except (DataError, IntegrityError) as error:
                # SQLite takes what PostgreSQL does not, such as text longer than its column.
                raise RuleError(f"The database refuses a row of {name}: {str(error).splitlines()[0]}") from None
        if table.last_id:
            rows.set_last_id(tables[name], table.last_id)
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise RuleError(f"A row in the backup names one that is missing: {str(error).splitlines()[0]}") from None


def _create_tables(backup: Backup) -> dict[str, type[Model]]:
    """As they stood when the backup was made."""
    loader, manifest = MigrationLoader(None), backup.manifest
    wanted = {(app, name) for app, name in manifest.migrations}
    other_version = RuleError(f"This backup needs Jurybox {manifest.jurybox} or later. Its tables differ from ours.")
    if not wanted <= set(loader.graph.nodes):
        raise other_version
    state = loader.project_state(sorted(wanted))
    tables = rows.tables_of(state)
    ours = {name: set(rows.fields_of(model)) for name, model in tables.items()}
    if ours != {name: set(table.columns) for name, table in manifest.tables.items()}:
        raise other_version
    schema.create_tables(state.apps.get_models(), wanted)
    return tables


def _mark_as_demo(facts: str) -> None:
    """Its pages go on saying that the data is simulated."""
    (settings.DATA_DIR / DEMO_TOOLS).mkdir(exist_ok=True)
    (settings.DATA_DIR / DEMO_MARKER).touch(mode=0o600)
    (settings.DATA_DIR / DEMO_MARKER).write_text(facts)
