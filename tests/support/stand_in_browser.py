"""Plays Chromium: it fetches the address that ends its arguments, and runs what it gets as Python.
Like a browser, it writes to its profile, starts a helper outside its group, and does not exit."""
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

URL = urlsplit(sys.argv[-1])


def ask(path, method="GET", host=URL.netloc):
    """The status, headers and body. The path is sent as it is given."""
    with socket.create_connection((URL.hostname, URL.port)) as link:
        link.sendall(f"{method} {path} HTTP/1.1\r\nhost: {host}\r\n\r\n".encode())
        head, _, body = link.makefile("rb").read().partition(b"\r\n\r\n")
    first, *lines = head.decode().split("\r\n")
    return int(first.split()[1]), dict(line.split(": ", 1) for line in lines), body


def log(text):
    print(f'[7:7:1231/085500.123456:INFO:CONSOLE:12] "{text}", source: {URL.geturl()} (12)', file=sys.stderr, flush=True)


def finish(result="42"):
    log(f"clrlens result {result}\nclrlens iteration 500")
    log("clrlens done")


def keep(name, value):
    Path(f"{name}.tmp").write_text(json.dumps(value))
    Path(f"{name}.tmp").rename(f"{name}.json")


profile = Path(next(word for word in sys.argv if word.startswith("--user-data-dir=")).partition("=")[2])
profile.mkdir()
(profile / "Cookies").touch()
(Path(os.environ["TMPDIR"]) / "lock").touch()
helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
with open("browsers.log", "a") as file:
    print(json.dumps({"words": sys.argv[1:], "pids": [os.getpid(), helper.pid], "profile": str(profile)}), file=file)
print("[7:9:1231/085500.1:ERROR:dbus/bus.cc:408] Failed to connect to the bus", file=sys.stderr, flush=True)
variables = json.loads(ask("/clrlens.js")[2].decode().partition("\n")[0].partition("=")[2].rstrip(";"))
exec(ask(URL.path)[2])
time.sleep(600)
