"""Drives the explorer in a tmux server of its own."""
import contextlib
import os
import shlex
import signal
import subprocess
import time

from tests.support.cli import CLRLENS, ENVIRONMENT, FileTest

PATIENCE = 30


class Screen:
    def __init__(self, socket, command, size):
        self.socket = socket
        self.tmux("start-server", ";", "set", "-g", "status", "off", ";",
                  "set", "-g", "set-clipboard", "on", ";", "set", "-g", "escape-time", "0", ";",
                  "set", "-g", "default-terminal", "screen", ";",
                  "new-session", "-d", "-x", size[0], "-y", size[1], command)

    def tmux(self, *arguments):
        return subprocess.run(["tmux", "-u", "-S", self.socket, "-f", "/dev/null",
                               *map(str, arguments)], env=ENVIRONMENT, check=True,
                              capture_output=True, text=True).stdout

    def close(self):
        group = int(self.tmux("display-message", "-p", "#{pane_pid}"))
        self.tmux("kill-server")
        # A hang-up during LeakSanitizer's last check leaves the program spinning for ever.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def until(self, condition, wanted):
        deadline = time.monotonic() + PATIENCE
        while not condition(text := self.text()):
            assert time.monotonic() < deadline, f"never saw {wanted}:\n{text}"
            time.sleep(0.02)
        return text

    def wait_for(self, *words):
        """The screen, once it holds all the words."""
        return self.until(lambda text: all(word in text for word in words), words)

    def wait_without(self, word):
        return self.until(lambda text: word not in text, f"a screen without {word}")

    def press(self, *keys):
        """Keys by their tmux names."""
        for key in keys:
            self.tmux("send-keys", "--", key)
            if key == "Escape":
                time.sleep(0.1)  # or the next key would read as part of a sequence
        return self

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self

    def copied(self, key):
        """What the key sends to the clipboard."""
        self.tmux("set-buffer", "nothing yet")
        self.press(key).until(lambda _: self.tmux("show-buffer") != "nothing yet", "a copy")
        return self.tmux("show-buffer")

    def selected(self):
        """The full name of the selected row."""
        return self.copied("y")


class ScreenTest(FileTest):
    def shell(self, command, size=(80, 24)):
        screen = Screen(self.folder / f"tmux-{time.monotonic_ns()}", command, size)
        self.addCleanup(screen.close)
        return screen

    def explore(self, *arguments, size=(80, 24), env=""):
        command = shlex.join([str(CLRLENS), *map(str, arguments)])
        screen = self.shell(f"env {env} {command}; echo exit=$?; sleep 600", size)
        screen.wait_for("q quit")
        return screen
