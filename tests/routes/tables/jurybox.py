from tests.routes.entries import EVERYONE, SIGNED_IN, STAFF, Route

ROUTES = {
    "home": Route(SIGNED_IN),
    "api_schema": Route(EVERYONE),
    "api_docs": Route(EVERYONE),
    "admin:index": Route(STAFF),
    "admin:login": Route(STAFF),
    "admin:logout": Route(SIGNED_IN),
    "admin:jsi18n": Route(STAFF),
    "admin:app_list": Route(STAFF, lambda w: ["compliance"]),
}
