"""Runs the explorer on a bare pseudo-terminal, to see the bytes that it writes."""
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from tests.support.cli import CLRLENS, ENVIRONMENT


class PtySession:
    def __init__(self, *arguments, size=(80, 24), cwd=None, **env):
        self.master, self.slave = pty.openpty()
        self.set_size(*size)
        self.process = subprocess.Popen(
            [CLRLENS, *map(str, arguments)], stdin=self.slave, stdout=self.slave,
            stderr=self.slave, env={**ENVIRONMENT, "TERM": "xterm-256color", **env},
            cwd=cwd, start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        self.last_byte = 0.0

    def set_size(self, width, height):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    def is_idle(self):
        if self.process.poll() is not None:
            return True
        try:
            return all(path.read_text().rpartition(") ")[2][0] in "STZ"
                       for path in Path(f"/proc/{self.process.pid}/task").glob("*/stat"))
        except OSError:  # a thread has just ended
            return False

    def read(self, quiet=0.05):
        """All that it writes until it has been asleep and silent for a while."""
        output = b""
        for _ in range(2):
            while (ready := select.select([self.master], [], [], quiet)[0]) or not self.is_idle():
                if ready:
                    output += os.read(self.master, 65536)
                    self.last_byte = time.monotonic()
        return output

    def read_until(self, wanted, patience=60):
        output = b""
        deadline = time.monotonic() + patience
        while wanted not in output:
            assert time.monotonic() < deadline, output
            output += self.read()
        return output

    def press(self, keys, quiet=0.05):
        os.write(self.master, keys)
        return self.read(quiet)

    def close(self):
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        for descriptor in (self.master, self.slave):
            if descriptor is not None:
                os.close(descriptor)
