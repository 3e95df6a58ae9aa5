"""Runs tests/dotnet/Shop, a JSON service on loopback, and puts load on it from another process."""
import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.support import dotnet


@dataclass
class Shop:
    program: Path
    pid: int
    address: str

    def start_load(self, **settings: object) -> subprocess.Popen:
        """Load.cs lists the settings. `finish_load` gives the result."""
        return subprocess.Popen(
            ["dotnet", self.program, "load", self.address,
             *(f"{name}={value}" for name, value in settings.items())],
            stdout=subprocess.PIPE, text=True, env={**os.environ, "DOTNET_EnableDiagnostics": "0"})

    def load(self, **settings: object) -> dict:
        return finish_load(self.start_load(**settings))


def finish_load(generator: subprocess.Popen) -> dict:
    """The latencies that the clients saw: `all`, and `routes` by name."""
    output, _ = generator.communicate()
    assert generator.returncode == 0, output
    return json.loads(output)


@contextlib.contextmanager
def serve(*faults: str, **environment: str) -> Iterator[Shop]:
    """Faults.cs lists the faults. The diagnostic socket is made in the environment's TMPDIR."""
    program = dotnet.build("tests/dotnet/Shop")
    with subprocess.Popen(["dotnet", program, "serve", *faults], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **environment}) as service:
        try:
            address = service.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), f"Shop did not start: {address}"
            yield Shop(program, service.pid, address)
        finally:
            service.stdin.close()
            try:
                service.wait(timeout=30)
            except subprocess.TimeoutExpired:
                service.kill()
