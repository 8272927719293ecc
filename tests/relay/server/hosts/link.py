"""A loopback proxy in front of PostgreSQL that goes silent at a chosen point, as a lost link does."""

import select
import socket
import threading
from contextlib import suppress

from sqlalchemy import make_url

UP, DOWN = "to the server", "to the host"


class Link:
    """Once cut it neither reads nor closes, so no timer of TCP's comes to the rescue."""

    def __init__(self, url):
        self._server = make_url(url)
        self._listener = socket.create_server(("127.0.0.1", 0))
        plain = {"sslmode": "disable", "gssencmode": "disable"}
        near = self._server.set(host="127.0.0.1", port=self._listener.getsockname()[1], query=plain)
        self.url = near.render_as_string(hide_password=False)
        self.is_cut = threading.Event()
        self.carried = {UP: bytearray(), DOWN: bytearray()}
        self._limits, self._peers, self._closing = {}, {}, False
        self._messages = 0
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def cut_after(self, way, count):
        """Bytes from now on."""
        self._limits = {way: len(self.carried[way]) + count}

    def cut_after_messages(self, count):
        """Of the host's, from now on. Each of its packets must begin with a message."""
        self._messages = count

    def close(self):
        self._closing = True
        self._thread.join()
        for end in (self._listener, *self._peers):
            end.close()

    def _dial(self):
        host, port = self._server.query.get("host") or self._server.host, self._server.port or 5432
        if not host.startswith("/"):
            return socket.create_connection((host, port))
        far = socket.socket(socket.AF_UNIX)
        far.connect(f"{host}/.s.PGSQL.{port}")
        return far

    def _carry(self):
        while not (self._closing or self.is_cut.is_set()):
            for end in select.select([self._listener, *self._peers], [], [], 0.1)[0][:1]:
                if end is self._listener:
                    near, far = end.accept()[0], self._dial()
                    near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._peers |= {near: (far, UP), far: (near, DOWN)}
                elif not self._forward(end):
                    for one in (end, self._peers[end][0]):
                        del self._peers[one]
                        one.close()

    def _forward(self, end):
        other, way = self._peers[end]
        with suppress(ConnectionError):
            if chunk := end.recv(65536):
                for offset in message_ends(chunk) if way == UP and self._messages else ():
                    self._messages -= 1
                    if not self._messages:
                        self.cut_after(UP, offset)
                room = self._limits.get(way, float("inf")) - len(self.carried[way])
                passed = chunk[: min(room, len(chunk))]
                self.carried[way] += passed
                other.sendall(passed)
                if room <= len(chunk):
                    self.is_cut.set()
                return True
        return False


def message_ends(stream):
    """The offset after each message of PostgreSQL's protocol: a type, then a length that counts itself."""
    at = 0
    while at < len(stream):
        at += 1 + int.from_bytes(stream[at + 1 : at + 5])
        yield at
