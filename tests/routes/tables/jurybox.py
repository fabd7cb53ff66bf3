from tests.routes.entries import EVERYONE, EXPERTS, MANAGERS, SIGNED_IN, STAFF, Route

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
    "api_schema": Route(EVERYONE),
    "api_docs": Route(EVERYONE),
    "admin:index": Route(STAFF),
    "admin:login": Route(STAFF),
    "admin:logout": Route(SIGNED_IN),
    "admin:jsi18n": Route(STAFF),
    "admin:app_list": Route(STAFF, lambda w: ["compliance"]),
}
