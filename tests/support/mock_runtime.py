"""A runtime's side of the diagnostics protocol, written from its description."""
import contextlib
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

from tests.support.nettrace import Program, utf16

STOP, COLLECT, COLLECT2, INFO, RESUME, INFO2, INFO3 = 0x201, 0x202, 0x203, 0x400, 0x401, 0x404, 0x408
COLLECT5 = 0x206
UNKNOWN_COMMAND = 0x80131385
SESSION = 0x1122334455667788
MOCK = [sys.executable, "-B", "-m", "tests.support.mock_runtime"]  # as a command to launch


def message(command, payload=b""):
    return b"DOTNET_IPC_V1\0" + struct.pack("<H", 20 + len(payload)) + struct.pack(">HH", command, 0) + payload


def string(text):
    return struct.pack("<I", len(utf16(text)) // 2) + utf16(text)


def providers_in(payload):
    """Of CollectTracing2, as {name: (keywords, level, arguments)}."""
    found, at = {}, 13
    for _ in range(struct.unpack_from("<I", payload, 9)[0]):
        numbers, texts = struct.unpack_from("<QI", payload, at), []
        at += 12
        for _ in range(2):
            size = 2 * struct.unpack_from("<I", payload, at)[0]
            texts.append(payload[at + 4:at + 4 + size].decode("utf-16-le").rstrip("\0"))
            at += 4 + size
        found[texts[0]] = (*numbers, texts[1])
    assert at == len(payload)
    return found


def in_background(work, *arguments):
    def quietly():
        try:
            work(*arguments)
        except OSError:
            pass  # the other side has gone
    threading.Thread(target=quietly, daemon=True).start()


def hang_up(connection):
    """A thread left waiting on a closed socket can wake up on the next one with its number."""
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()


class MockRuntime:
    """Sends `head` when a session begins, and `tail` when it is stopped. `after_head` is "exit",
    "die", "hang" (never ends the trace) or None. `answers` maps a command to a reply of its own,
    or to None for silence."""

    def __init__(self, pid=42, after_head=None, answers=None, trace=None):
        trace = trace or Program().run("Main;Parse", 300)
        self.head = trace.cut()
        self.head_events = trace.events
        # More than a socket holds, so that it must be read while the stop is pending.
        for number in range(300):
            trace.listed(number + 1, f"Lib.Type.Method{number:0500}", 0x900000 + 0x100 * number)
        self.whole = trace.rundown_done().end()
        self.events = trace.events
        self.pid, self.after_head, self.answers = pid, after_head, answers or {}
        self.cookie = os.urandom(16)
        self.requests = []
        self.resumed, self.streaming, self.stopping, self.ended = (threading.Event() for _ in range(4))

    def commands(self):
        return [command for command, _ in self.requests]

    def stream(self, connection):
        with connection:
            self.resumed.wait()
            connection.sendall(self.head)
            self.streaming.set()
            if self.after_head == "hang":
                threading.Event().wait()
            if not self.after_head:
                self.stopping.wait()
            if self.after_head != "die":
                connection.sendall(self.whole[len(self.head):])
        self.ended.set()

    def information(self, command):
        texts = ["app", "Linux", "x64"] + ["App", "10.0.1+abc"] * (command != INFO) + ["linux-x64"] * (command == INFO3)
        return struct.pack("<I", 1) * (command == INFO3) + struct.pack("<Q", self.pid) + self.cookie + b"".join(map(string, texts))

    def serve(self, connection):
        """One command. False when none came."""
        request = connection.recv(65536)
        if not request:
            connection.close()
            return False
        assert request[:14] == b"DOTNET_IPC_V1\0" and struct.unpack_from("<H", request, 14)[0] == len(request)
        command, payload = struct.unpack_from(">H", request, 16)[0], request[20:]
        self.requests.append((command, payload))
        if command in self.answers:
            connection.sendall(self.answers[command]) if self.answers[command] else connection.recv(1)
        elif command in (COLLECT, COLLECT2, COLLECT5):
            connection.sendall(message(0xFF00, struct.pack("<Q", SESSION)))
            in_background(self.stream, connection)
            return True
        elif command == STOP:
            self.stopping.set()
            self.ended.wait()
            connection.sendall(message(0xFF00, payload))
        elif command == RESUME:
            self.resumed.set()
            connection.sendall(message(0xFF00, bytes(4)))
        else:
            connection.sendall(message(0xFF00, self.information(command)))
        connection.close()
        return True

    def connect(self, dial):
        """Starts suspended, and calls `dial` for a new connection after each command."""
        def work():
            while True:
                connection = dial()
                connection.sendall(b"ADVR_V1\0" + self.cookie + struct.pack("<QH", self.pid, 0))
                if not self.serve(connection):
                    return
        in_background(work)
        return self

    def stand_for(self, test, name="Shop"):
        """Listens in the test's folder, on behalf of a new process of that name."""
        process = subprocess.Popen([name, "600"], executable="sleep", env={**os.environ, "TMPDIR": str(test.folder)})
        test.addCleanup(process.wait)
        test.addCleanup(process.kill)
        self.pid = process.pid
        started = Path(f"/proc/{self.pid}/stat").read_text().rpartition(") ")[2].split()[19]
        server = socket.create_server(str(test.folder / f"dotnet-diagnostic-{self.pid}-{started}-socket"), family=socket.AF_UNIX)
        test.addCleanup(hang_up, server)
        self.resumed.set()

        def work():
            while True:
                in_background(self.serve, server.accept()[0])
        in_background(work)
        return self


def refusal(code):
    return message(0xFFFF, struct.pack("<I", code))


def dial_unix(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    return connection


if __name__ == "__main__":  # a program to launch: mock_runtime.py exit|die|stay [EXIT-CODE]
    runtime = MockRuntime(os.getpid(), None if sys.argv[1] == "stay" else sys.argv[1])
    runtime.connect(lambda: dial_unix(os.environ["DOTNET_DiagnosticPorts"])).resumed.wait()
    print("running", os.getpid(), flush=True)
    if sys.argv[1] == "stay":
        time.sleep(600)
    if COLLECT2 in runtime.commands():
        runtime.ended.wait()
    os._exit(int(sys.argv[2]) if sys.argv[2:] else 0)
