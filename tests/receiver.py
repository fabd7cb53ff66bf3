"""A loopback server, and a network in which nothing else can be looked up or reached."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_network
from types import SimpleNamespace

HOST = "receiver.test"


@contextmanager
def receiving(monkeypatch, settings):
    """`names` is the resolver's table, `statuses` the next answers (then 200), and `answer` overrides them."""
    net = SimpleNamespace(names={HOST: ["127.0.0.1"]}, statuses=[], answer=None, requests=[], dialled=[], lookups=0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            net.requests.append(SimpleNamespace(path=self.path, headers=dict(self.headers), body=body))
            if net.answer:
                return net.answer(self.wfile)
            self.send_response(net.statuses.pop(0) if net.statuses else 200)
            self.send_header("Location", f"{net.url}/elsewhere")
            self.end_headers()

        def log_message(self, *args):
            pass

    def look_up(host, port, **options):
        net.lookups += 1
        if host not in net.names:
            raise socket.gaierror
        return [(None, None, None, "", (address, port)) for address in net.names[host]]

    def dial(address, timeout):
        net.dialled.append(address[0])
        if address != net.server.server_address:
            raise ConnectionRefusedError
        return socket.create_connection(address, timeout)

    monkeypatch.setattr("core.outbound.getaddrinfo", look_up)
    monkeypatch.setattr("core.outbound.create_connection", dial)
    settings.OUTBOUND_NETWORKS = [ip_network("127.0.0.1/32")]
    with HTTPServer(("127.0.0.1", 0), Handler) as net.server:
        net.url = f"http://{HOST}:{net.server.server_port}/hook"
        threading.Thread(target=net.server.serve_forever, args=[0.01], daemon=True).start()
        yield net
        net.server.shutdown()
