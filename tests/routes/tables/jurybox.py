from compliance import holds
from compliance.models import Erasure
from jurybox.privacy import erasure, purging
from tests.routes.entries import EVERYONE, EXPERTS, MANAGERS, MARKER, SIGNED_IN, STAFF, Route, Row

ROUTES = {
    "home": Route(SIGNED_IN),
    "expert_home": Route(EXPERTS),
    "set_up": Route(MANAGERS),
    "set_up_shadow_test": Route(MANAGERS),
    "round_board": Route({"manager", "auditor"}, lambda w: [w.round.pk]),
    "access_review": Route({"manager", "auditor"}, lambda w: [w.project.pk]),
    "access_review_csv": Route({"manager", "auditor"}, lambda w: [w.project.pk]),
    "offboard": Route(MANAGERS, lambda w: [w.users["expert"].pk]),
    "api_holds": Route(SIGNED_IN),
    "retention": Route({"manager", "auditor"}, lambda w: [w.project.pk]),
    "lift_hold": Route({"manager"}, lambda w: [w.hold.pk], "post"),
    "purge": Route({"manager", "auditor"}, lambda w: [w.purge.pk]),
    "own_data": Route(EXPERTS),
    "download_own_data": Route(EXPERTS),
    "download_expert_data": Route(MANAGERS, lambda w: [w.expert.pk]),
    "api_schema": Route(EVERYONE),
    "api_docs": Route(EVERYONE),
    "admin:index": Route(STAFF),
    "admin:login": Route(STAFF),
    "admin:logout": Route(SIGNED_IN),
    "admin:jsi18n": Route(STAFF),
}
ROWS = {Erasure: Row(lambda w: w.colleague.user.erasure, sees=MANAGERS, lists=MANAGERS, changes=MANAGERS)}


def build(world):
    manager, project_id = world.users["manager"], world.project.pk
    world.hold = holds.place_hold(actor=manager, project_id=project_id, reason=MARKER)
    holds.lift_hold(actor=manager, hold_id=world.hold.pk)
    world.purge = purging.start_search(actor=manager, project_id=project_id, secret="found nowhere")
    erasure.ask_for_erasure(actor=world.colleague.user)
