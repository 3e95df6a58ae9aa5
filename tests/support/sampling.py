"""What the samplers' tests and their benchmark share."""
import ctypes
import errno
import os
import platform
import shutil
import struct
from collections import Counter
from pathlib import Path
from typing import Callable

from tests.support.cli import CLRLENS, run

NOBODY = 65534
SYSTEM_CALLS = {"x86_64": {"perf_event_open": 298, "ptrace": 101}, "aarch64": {"perf_event_open": 241, "ptrace": 117}}


def refusing(*calls: str) -> Callable[[], None]:
    """For preexec_fn: the calls then fail with EPERM, as under a container's seccomp profile."""
    load_number, jump_if_equal, answer, allow, fail = 0x20, 0x15, 0x06, 0x7FFF0000, 0x50000 | errno.EPERM
    steps = [(load_number, 0, 0, 0)]
    for call in calls:
        steps += [(jump_if_equal, 0, 1, SYSTEM_CALLS[platform.machine()][call]), (answer, 0, 0, fail)]
    steps.append((answer, 0, 0, allow))

    def install() -> None:
        no_new_privileges, set_seccomp, by_filter = 38, 22, 2
        prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        assert prctl(no_new_privileges, word(1), word(0), word(0), word(0)) == 0
        assert prctl(set_seccomp, word(by_filter), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
    return install


def without_root(folder: Path, program: Path) -> tuple[Path, Path, dict]:
    """Copies of clrlens and of a .NET program that any user can run, and the options of Popen for that."""
    folder.chmod(0o777)
    shutil.copytree(program.parent, folder / "program", dirs_exist_ok=True)
    options = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    return Path(shutil.copy(CLRLENS, folder)), folder / "program" / program.name, {"cwd": folder, **options}


def stacks(trace: Path, *options: object) -> Counter:
    """The weight of each stack: a tuple of names without parameters, outermost first."""
    found: Counter = Counter()
    for line in run("cost", trace, "--format", "folded", *options).stdout.splitlines():
        frames, _, weight = line.rpartition(" ")
        found[tuple(frame.partition("(")[0].removeprefix("Sampled.Program.") for frame in frames.split(";"))] += float(weight)
    return found
