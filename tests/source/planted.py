"""What the tests of tests/dotnet/Lines and its benchmark share."""
import re
import subprocess
from collections import Counter
from pathlib import Path

from tests.support.cli import ROOT, report, run

PROJECT = "tests/dotnet/Lines"
HOT = ("multiplies", "shuffles", "divides")
LINES = {match[1]: number for number, text in enumerate((ROOT / PROJECT / "Program.cs").read_text().splitlines(), 1)
         if (match := re.search(r"\S // (\w+)$", text))}


def collect(trace: Path, *words: object, **environment: str) -> list[float]:
    """Records, and returns the share of each hot line by the program's own stopwatch."""
    done = run("collect", "-o", trace, *words, env={"CLRLENS_SOCKET_DIR": str(trace.parent), **environment})
    assert done.returncode == 0, done.stderr
    ticks = [int(word) for word in re.search(r"^(\d+) (\d+) (\d+) \d$", done.stdout + done.stderr, re.M).groups()]
    return [part / max(sum(ticks), 1) for part in ticks]


def line_shares(trace: Path) -> list[float]:
    document = report("cost", trace, "--lines", "Program.Work")
    totals = {row["line"]: row["total"] for row in document["rows"]}
    return [totals.get(LINES[name], 0) / document["summary"]["methods_total"] for name in HOT]


def samples_by_offset(trace: Path) -> Counter:
    document = report("native", trace, "--function", "Lines.Program.Work")
    return Counter({row["rva"] - document["summary"]["rva"]: row["self"] for row in document["rows"] if row["self"]})


def perfs_samples_by_offset(program: Path, folder: Path, seconds: float) -> Counter:
    data = folder / "perf.data"
    subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "999", "-o", data, program, "cpu", str(seconds)],
                   check=True, stdout=subprocess.DEVNULL)
    text = subprocess.check_output(["perf", "script", "-i", data, "-F", "ip,sym,symoff"], text=True)
    return Counter(int(offset, 16) for offset in re.findall(r"Program__Work\+(0x\w+)", text))
