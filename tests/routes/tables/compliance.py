from compliance import accounts, tokens
from compliance.models import AuditEvent, Client, Grant, Invitation, Project, ReadFlag, Role, User
from tests import factories
from tests.routes.entries import EVERYONE, MANAGERS, MARKER, SIGNED_IN, Route, Row
from tests.routes.tables.core import ONLY_SUPERUSER

ROUTES = {
    "account": Route(SIGNED_IN),
    "account_login": Route(EVERYONE),
    "account_logout": Route(EVERYONE),
    "account_inactive": Route(EVERYONE),
    "account_change_password": Route(SIGNED_IN),
    "account_reset_password": Route(EVERYONE),
    "account_reset_password_done": Route(EVERYONE),
    "account_reset_password_from_key": Route(EVERYONE, lambda w: ["1", "not-a-key"]),
    "account_reset_password_from_key_done": Route(EVERYONE),
    "account_reauthenticate": Route(SIGNED_IN),
    "account_set_password": Route(SIGNED_IN),
    "mfa_authenticate": Route(EVERYONE),
    "mfa_reauthenticate": Route(SIGNED_IN),
    "mfa_index": Route(SIGNED_IN),
    "mfa_activate_totp": Route(SIGNED_IN),
    "mfa_deactivate_totp": Route(set()),  # nobody here has a second factor
    "mfa_view_recovery_codes": Route(set()),
    "mfa_generate_recovery_codes": Route(SIGNED_IN),
    "oidc_reauthenticate": Route(SIGNED_IN),
    "openid_connect_login": Route(EVERYONE),
    "openid_connect_callback": Route(EVERYONE),
    "first_account": Route(EVERYONE, lambda w: ["stale"]),
    "invitation": Route(EVERYONE, lambda w: [accounts.invitation_path(w.invitation).split("/")[-2]]),
    "tokens": Route(SIGNED_IN),
    "revoke_token": Route({"manager"}, lambda w: [w.token.pk], "post"),
    "nda": Route({"expert", "colleague"}, lambda w: [w.project.pk]),
}
ROWS = {
    User: Row(lambda w: w.users["client"], sees=ONLY_SUPERUSER, lists=ONLY_SUPERUSER, changes=ONLY_SUPERUSER),
    Invitation: Row(lambda w: w.invitation, sees={"manager"}, lists=MANAGERS),
    Client: Row(lambda w: w.project.client),
    Project: Row(lambda w: w.project),
    Grant: Row(lambda w: w.project.grants.earliest("pk")),
    ReadFlag: Row(lambda w: w.read_flag),
    AuditEvent: Row(lambda w: AuditEvent.objects.filter(project=w.project).earliest("pk")),
}


def build(world):
    """Two projects of two clients, each with every role. `tables/tasks.py` adds their experts."""
    users = world.users
    users["superuser"] = factories.make_manager(is_superuser=True)
    users["manager"], users["other_manager"] = factories.make_manager(), factories.make_manager()
    world.project = factories.make_project(users["manager"], name=f"Project {MARKER}")
    world.other_project = factories.make_project(users["other_manager"])
    for role in (Role.AUDITOR, Role.CLIENT):
        users[role.value] = factories.make_member(world.project, role)
        users[f"other_{role}"] = factories.make_member(world.other_project, role)
    flagged = {"user": users["client"], "reads": 200, "since": world.project.created_at}
    world.read_flag = ReadFlag.objects.create(project=world.project, **flagged)
    world.invitation = accounts.invite(
        actor=users["manager"], email=f"invited-{world.project.pk}@example.com"
    ).invitation
    world.token = tokens.find_token(tokens.create_token(actor=users["manager"], name=MARKER, scopes=["read"]))
