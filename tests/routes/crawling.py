"""Visits every address of the route tables, and follows the links that it finds: filters, parts and downloads."""

import csv
import html
import io
import re
import zipfile
from collections import deque
from dataclasses import dataclass
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.urls import Resolver404, resolve, reverse

from tests.routes.planting import SECRET
from tests.routes.test_routes import ROUTES

ROLES = ("manager", "expert", "client")
_FIXED_CHOICES = ("__exact", "__isnull", "__isempty", "__gte", "__lt", "_filters", "_popup", "_to_field")
_LINK = re.compile(r'(?:href|hx-get|data-src)="([/?][^"#]*)')


@dataclass(frozen=True)
class Served:
    role: str
    path: str
    status: int
    name: str  # of the file in a ZIP, or the content type
    text: str

    def __str__(self):
        return f"{self.role} {self.path} ({self.name})"

    @property
    def is_markup(self):
        return bool(re.search(r"(html|svg|xml|\.md)\b", self.name))

    @property
    def cells(self):
        return [cell for row in csv.reader(io.StringIO(self.text)) for cell in row] if "csv" in self.name[-20:] else []


def unpacked(name, content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        yield name, content.decode(errors="replace")
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.namelist():
            yield from unpacked(member, archive.read(member))


def fetch(world, role, path):
    """The headers, and the body or each file in it."""
    browser = (world.scripts if path.startswith("/api/") else world.browsers)[role]
    response = browser.get(path)
    content = response.getvalue()
    parts = [("headers", repr(response.headers)), *unpacked(response.get("Content-Type", ""), content)]
    return [Served(role, path, response.status_code, name, text) for name, text in parts]


def _features(path):
    """A link is worth following for a page, or a parameter of that page, which has not been tried."""
    address = urlsplit(path)
    try:
        match = resolve(address.path)
    except Resolver404:
        return set()
    query = dict(parse_qsl(address.query))
    if match.namespace == "admin":  # its other filters offer fixed choices, and only narrow the same list
        query = {name: value for name, value in query.items() if not name.endswith(_FIXED_CHOICES) or "__id__" in name}
    names = [f"csv={value}" if name == "csv" else name for name, value in query.items()]
    return {(match.view_name, match.kwargs.get("name"), name) for name in ["", *names]}


def starting_points(world):
    """Each address that can be read, with one role that may."""
    for name, route in ROUTES:
        if route.method == "get" and (role := next((role for role in ROLES if role in route.allowed), None)):
            path = reverse(name, args=route.args(world))
            yield "client" if "client" in route.allowed and path.startswith(("/portal/", "/api/")) else role, path
            if name.endswith("_changelist"):
                yield role, f"{path}?q={SECRET}"


def crawl(world):
    waiting, served = deque(starting_points(world)), []
    tried, links = {feature for _, path in waiting for feature in _features(path)}, set()
    while waiting:
        role, path = waiting.popleft()
        for part in fetch(world, role, path):
            served.append(part)
            for link in _LINK.findall(part.text) if part.name.startswith("text/html") else []:
                link = urljoin(path, html.unescape(link))
                if link not in links and (new := _features(link) - tried):
                    tried |= new
                    waiting.append((role, link))
                links.add(link)
    return served
