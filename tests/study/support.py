"""A lab whose traces, builds and timings are known by construction, and whose study proceeds."""
import json
import struct

from tests.support.cli import FileTest, report


def elf(build_id):
    """The least that a 64-bit ELF file needs to carry a build id."""
    note = struct.pack("<III4s", 4, len(build_id), 3, b"GNU") + build_id
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 3, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    return header + struct.pack("<IIQQQQQQ", 4, 4, 120, 0, 0, len(note), len(note), 4) + note


def perf_script(counts, build_id=None, counters=None, tid=7):
    """One sample each ms on the thread "game", after one on "loader". `counters` are totals."""
    lines = [f"game {tid}/{tid} 1.000000: PERF_RECORD_MMAP2 {tid}/{tid}: [0x1000(0x1000) @ 0 <{build_id.hex()}>]: r-xp /opt/game\n"] if build_id else []

    def sample(ms, name, event="cpu-clock", period=1000000, thread=f"game {tid}/{tid}"):
        lines.append(f"{thread} {1 + ms / 1000:.6f}: {period} {event}:\n\t{1:16x} {name} (/opt/game)\n\t{2:16x} main (/opt/game)\n\n")
    sample(0, "load", thread=f"loader {tid}/{tid + 1}")
    for event, total in (counters or {}).items():
        for _ in range(10):
            sample(1, "rest", event, total // 10)
    names = [name for name, count in counts.items() for _ in range(count)]
    for ms, name in enumerate(names + ["rest"] * (1000 - len(names)), 1):
        sample(ms, name)
    return "".join(lines)


def launches(ms, spread=0.002, count=5):
    return [ms * (1 + spread * (i - count // 2)) for i in range(count)]


class StudyTest(FileTest):
    def setUp(self):
        super().setUp()
        self.times = {("emit", "0"): launches(100), ("emit", "5"): launches(105), ("emit", "10"): launches(110),
                      ("idle", "0"): launches(50), ("idle", "5"): launches(50.1), ("idle", "10"): launches(49.9),
                      ("emit", "on"): launches(102), ("emit", "off"): launches(100)}
        self.gate = {
            "name": "hot", "command": "attribution", "hypothesis": "Hot is worth the work.", "center": "hot",
            "thread": "game", "from": "0.5ms", "to": "2s", "target": "emit", "inputs": self.replicates([100, 110, 120]),
            "duty": {"center": "known", "levels": [{"level": level, "inputs": self.trace(f"duty{level}", {"known": 10 * level})}
                                                   for level in (10, 20, 40)]},
            "branch": self.control("branch-misses"), "memory": self.control("cache-misses"),
            "sensitivity": {"inputs": "times.csv", "sentinels": "idle",
                            "doses": [{"dose": dose, "condition": str(dose)} for dose in (0, 5, 10)]},
            "observer": {"inputs": "times.csv", "on": {"condition": "on"}, "off": {"condition": "off"}}}

    def trace(self, name, counts, **details):
        self.write(f"traces/{name}.txt", perf_script(counts, **details))
        return f"traces/{name}.txt"

    def replicates(self, hot, name="run", center="hot", **others):
        inputs = []
        for i, count in enumerate(hot):
            self.write(f"builds/{i}", elf(bytes([i + 1] * 20)))
            inputs.append({"path": self.trace(f"{name}{i}", {center: count, **others}, build_id=bytes([i + 1] * 20), tid=10 + i),
                           "build": f"builds/{i}"})
        return inputs

    def control(self, counter, low=1000, high=9000):
        return {"counter": counter, "low": self.trace(f"{counter}-low", {}, counters={counter: low, "instructions": 10**6}),
                "high": self.trace(f"{counter}-high", {}, counters={counter: high, "instructions": 2 * 10**6})}

    def study(self, *gates, name="study.json", **keys):
        self.write("times.csv", "workload,condition,time_ms\n" + "".join(
            f"{workload},{condition},{ms:.3f}\n" for (workload, condition), times in self.times.items() for ms in times))
        return self.write(name, json.dumps({"study": 1, **keys, "gates": gates or [self.gate]}, indent=1))

    def checklist(self):
        document = report("check", self.study())
        return document, {row["name"]: row for row in document["rows"] if row["kind"] == "check"}

    def assertDecided(self, decision, stops, words=""):
        """`stops` has every line that is neither ok nor waived, with its status."""
        document, lines = self.checklist()
        self.assertEqual({name: row["status"] for name, row in lines.items() if row["status"] not in ("pass", "none")}, stops)
        self.assertEqual((document["rows"][0]["decision"], document["status"]),
                         (decision, {"proceed": "pass", "negative": "fail", "blocked": "inconclusive"}[decision]))
        self.assertIn(words, document["verdicts"][0]["reason"])
        return lines

    def assertBlockedBy(self, line, words):
        return self.assertDecided("blocked", {line: "inconclusive"}, words)
