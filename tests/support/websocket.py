"""A WebSocket client after RFC 6455, and a relay that gives a runtime's socket a browser's transport."""
import base64
import hashlib
import os
import socket
import struct
from urllib.parse import urlsplit

from tests.support.mock_runtime import hang_up, in_background

CONTINUATION, BINARY, CLOSE, PING, PONG = 0, 2, 8, 9, 10


def dial_tcp(url):
    return socket.create_connection((urlsplit(url).hostname, urlsplit(url).port))


class WebSocket:
    """Acts as a socket whose `recv` gives one whole message."""

    def __init__(self, url, origin=None):
        self.socket = dial_tcp(url)
        self.input = self.socket.makefile("rb")
        key = base64.b64encode(os.urandom(16))
        self.socket.sendall((f"GET {urlsplit(url).path or '/'} HTTP/1.1\r\nHost: {urlsplit(url).netloc}\r\n"
                             f"upgrade: WebSocket\r\nConnection: keep-alive, Upgrade\r\nSec-WebSocket-Key: {key.decode()}\r\n"
                             "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Extensions: permessage-deflate\r\n"
                             + (f"Origin: {origin}\r\n" if origin else "") + "\r\n").encode())
        line = self.input.readline()
        if not line:
            self.close()
            raise ConnectionResetError
        self.status = int(line.split()[1])
        headers = b"".join(iter(self.input.readline, b"\r\n"))
        accept = base64.b64encode(hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
        assert self.status != 101 or b"Sec-WebSocket-Accept: " + accept + b"\r\n" in headers

    @staticmethod
    def frame(opcode, data, last=True):
        size = (bytes([0x80 | len(data)]) if len(data) < 126 else b"\xfe" + struct.pack(">H", len(data))
                if len(data) < 65536 else b"\xff" + struct.pack(">Q", len(data)))
        mask = os.urandom(4)
        masked = int.from_bytes(data, "big") ^ int.from_bytes((mask * (len(data) // 4 + 1))[:len(data)], "big")
        return bytes([0x80 * last | opcode]) + size + mask + masked.to_bytes(len(data), "big")

    def sendall(self, data):
        """In two fragments with a ping between them, which a server must take in its stride."""
        self.socket.sendall(self.frame(BINARY, data[:5], last=False) + self.frame(PING, b"ping") + self.frame(CONTINUATION, data[5:]))

    def recv(self, _=0):
        while len(head := self.input.read(2)) == 2 and head[0] & 15 != CLOSE:
            data = self.input.read(head[1] if head[1] < 126 else struct.unpack(">H", self.input.read(2))[0])
            if head[0] & 15 != PONG:
                assert head[0] == 0x80 | BINARY, "a browser needs each command in one binary message"
                return data
        return b""

    def shutdown(self, _):
        self.socket.sendall(self.frame(CLOSE, b""))

    def close(self):
        # Closing on unread pongs would reset the connection, and lose what is on its way.
        try:
            self.socket.shutdown(socket.SHUT_WR)
            self.input.read()
        except OSError:
            pass
        self.input.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def relay(test, path, dial):
    """Gives each connection to the Unix socket at `path` its own connection from `dial`."""
    server = socket.create_server(str(path), family=socket.AF_UNIX)
    test.addCleanup(hang_up, server)

    def copy(source, target):
        while data := source.recv(1 << 17):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)

    def work():
        while True:
            near, far = server.accept()[0], dial()
            test.addCleanup(hang_up, near)
            test.addCleanup(hang_up, getattr(far, "socket", far))
            in_background(copy, near, far)
            in_background(copy, far, near)
    in_background(work)
