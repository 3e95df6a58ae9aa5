"""Plays a runtime that never exits by itself, as in a page: it connects to $CLRLENS_LISTEN by TCP,
and sends the end of the given trace only when it is asked to stop."""
import os
import socket
import sys
import time

MAGIC = b"DOTNET_IPC_V1\0"
COLLECT, RESUME, STOP = b"\2\3", b"\4\1", b"\2\1"


def answer(command):
    host, _, port = os.environ["CLRLENS_LISTEN"].removeprefix("tcp://").partition(":")
    link = socket.create_connection((host, int(port)), timeout=30)
    link.sendall(b"ADVR_V1\0" + bytes(16) + (42).to_bytes(8, "little") + bytes(2))
    assert link.recv(65536)[16:18] == command
    link.sendall(MAGIC + (28).to_bytes(2, "little") + b"\xff\0\0\0" + (1).to_bytes(8, "little"))
    return link


with open(sys.argv[1], "rb") as file:
    trace = file.read()
with answer(COLLECT) as stream:
    answer(RESUME).close()
    stream.sendall(trace[:200])
    print("clrlens done", flush=True)
    answer(STOP).close()
    stream.sendall(trace[200:])
while not os.path.exists(os.environ["CLRLENS_TRACE"]):
    time.sleep(0.02)
