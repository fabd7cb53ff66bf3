"""Waitress keeps a large request in a temporary file, and would drop the connection when the disk is full."""

import io
from contextlib import suppress
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser


class _Body(OverflowableBuffer):
    """Lets the sender finish, and hands the failure on. `RequestLimits` raises it, so that it gets our page."""

    failure: OSError | None = None

    def append(self, s: bytes) -> None:
        if self.failure is None:
            try:
                super().append(s)
            except OSError as error:
                self.failure = error.with_traceback(None)
                self.close()

    def getfile(self) -> Any:
        if self.failure is None:
            return super().getfile()
        return _Lost(self.failure)

    def close(self) -> None:
        with suppress(OSError):  # closing writes what is left
            super().close()


class _Lost(io.BytesIO):
    def __init__(self, failure: OSError) -> None:
        super().__init__()
        self.failure = failure


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow)


class Channel(HTTPChannel):
    parser_class = _Parser
