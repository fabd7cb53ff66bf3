"""The one way out to an address that a user typed. It reaches public hosts, and networks that the operator allows."""

import socket
import ssl
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from ipaddress import IPv4Address, IPv6Address, ip_address
from socket import create_connection, getaddrinfo
from urllib.parse import quote, urlsplit

from django.conf import settings

from core.errors import RuleError

TIMEOUT_SECONDS = 15
MOST_ADDRESSES = 3
PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Destination:
    is_tls: bool
    host: str
    port: int
    path: str
    addresses: list[str]


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes


def _is_allowed(address: IPv4Address | IPv6Address) -> bool:
    return any(address in network for network in settings.OUTBOUND_NETWORKS)


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    """`is_global` alone passes multicast, and the IPv6 ranges that wrap an IPv4 address."""
    if isinstance(address, IPv6Address) and (address.is_site_local or address.sixtofour or address.ipv4_mapped):
        return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def resolve(url: str) -> Destination:
    """Refuse the address unless everything that its host stands for may be reached."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port or PORTS[parts.scheme]
    except (ValueError, KeyError):
        host = ""
    if not host or parts.scheme not in PORTS:
        raise RuleError("Give a full address, such as https://example.com/hooks/jurybox.")
    if parts.username is not None:
        raise RuleError("The address may not hold a user name or a password.")
    try:
        addresses = [ip_address(found[4][0]) for found in getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except (OSError, ValueError):
        addresses = []
    # One message for both causes, so that nobody learns which internal names exist.
    if not addresses or not all(_is_allowed(address) or _is_public(address) for address in addresses):
        raise RuleError(
            "This host has no public address. Check its spelling, or ask the operator to allow its network."
        )
    if parts.scheme == "http" and not all(map(_is_allowed, addresses)):
        raise RuleError("Use https. Plain http works only in networks that the operator allows.")
    path = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), safe="%/?&=:@!$'()*+,;")
    return Destination(parts.scheme == "https", host, port, path, list(dict.fromkeys(map(str, addresses))))


def _connect(destination: Destination) -> socket.socket:
    """To an address that was checked. The name is not looked up again, so it cannot change its answer."""
    *earlier, last = destination.addresses[:MOST_ADDRESSES]
    for address in earlier:
        with suppress(OSError):
            return create_connection((address, destination.port), TIMEOUT_SECONDS)
    return create_connection((last, destination.port), TIMEOUT_SECONDS)


def _exchange(
    line: socket.socket, destination: Destination, body: bytes, headers: Mapping[str, str], most_bytes: int
) -> Answer:
    with closing(HTTPConnection(destination.host, destination.port)) as connection:
        connection.sock = line
        if destination.is_tls:
            connection.default_port = PORTS["https"]
            connection.sock = ssl.create_default_context().wrap_socket(line, server_hostname=destination.host)
        connection.request("POST", destination.path, body, {"User-Agent": "Jurybox", **headers})
        with connection.getresponse() as response:
            content = response.read(most_bytes + 1) if most_bytes else b""
            if len(content) > most_bytes:
                raise RuleError(f"The answer is larger than {most_bytes:,} bytes.")
            return Answer(response.status, content)


def post(url: str, body: bytes, headers: Mapping[str, str]) -> int:
    """Return the answer's status. A redirect is an answer like any other, and no body is read."""
    return ask(url, body, headers, seconds=TIMEOUT_SECONDS, most_bytes=0).status


def ask(url: str, body: bytes, headers: Mapping[str, str], *, seconds: float, most_bytes: int) -> Answer:
    """Post, and read the answer's body too."""
    destination = resolve(url)
    is_late = threading.Event()
    try:
        with _connect(destination) as line, line.dup() as handle:

            def cut_off() -> None:
                is_late.set()
                with suppress(OSError):
                    handle.shutdown(socket.SHUT_RDWR)

            # A socket's own timeout starts again with each byte, so a slow drip could hold a worker for ever.
            line.settimeout(seconds)
            timer = threading.Timer(seconds, cut_off)
            timer.start()
            try:
                answer = _exchange(line, destination, body, headers, most_bytes)
            finally:
                timer.cancel()
            if is_late.is_set():
                raise TimeoutError
            return answer
    except ssl.SSLCertVerificationError:
        raise RuleError("The host's certificate is not trusted, or is for another name.") from None
    except (OSError, HTTPException) as error:
        if is_late.is_set() or isinstance(error, TimeoutError):
            raise RuleError(f"No answer came within {seconds:g} seconds.") from None
        raise RuleError("The connection was refused or broke off.") from None
