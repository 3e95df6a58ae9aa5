"""The container, on traces whose content is known by construction."""
import itertools
import json
import os
import struct
import subprocess
import threading

from tests.support import nettrace as nt
from tests.support.cli import BUILD, CLRLENS, ENVIRONMENT, FileTest, report, run, warning_ids


def small(**options):
    """Two methods, two threads, a step back in time, and stack ids that start again."""
    trace = nt.Trace(**options).started().module(1, "App")
    trace.load(5, 1, "App.A.Outer()", 0x1000).sample(9, 0x1004, thread=2).sample(7, 0x1004).flush()
    trace.entry_point(6, 2, "App.A.Inner(int32)", 0x2000).sample(8, 0x2010, 0x1008).sequence_point()
    trace.sample(20, 0x2020, 0x1008).event("Mine", 1, 21, b"\1\2", name="GoStart", activity=7)
    return trace.listed(2, "App.A.Inner(int32)", 0x2000).rundown_done()


def selves(document):
    return {row["name"]: row["self"] for row in document["rows"] if row["self"]}


class Container(FileTest):
    def test_every_version_pointer_size_row_form_and_clock(self):
        for version, pointer, compressed, frequency in itertools.product((4, 6), (4, 8), (True, False), (10**9, 3124099)):
            with self.subTest(version=version, pointer=pointer, compressed=compressed, frequency=frequency):
                trace = small(version=version, pointer_size=pointer, compressed=compressed, frequency=frequency)
                path = self.write("t", trace.end())
                document = report("coverage", path)
                self.assertEqual(selves(document), {"App.A.Outer()": 2, "App.A.Inner(int)": 2})
                facts = document["inputs"][0]
                self.assertEqual((facts["events"], facts["samples"], facts["lost_events"], facts["truncated"]), (12, 4, 0, False))
                times = [row["time_ms"] for row in report("events", path, "--event", "ThreadSample")["rows"]]
                self.assertEqual([round(time, 2) for time in times], [7, 8, 9, 20])

    def test_loss_is_gaps_plus_the_shortfall_at_sequence_points(self):
        for version in (4, 6):
            trace = nt.Trace(version).sample(1).lose(3).sample(2).sample(3, thread=2).lose(4, thread=2)
            document = report("info", self.write("t", trace.end()))
            self.assertEqual(document["inputs"][0]["lost_events"], 7)
            self.assertIn("trace.lost-events", warning_ids(document))

    def test_a_reused_thread_id_is_no_loss(self):
        trace = nt.Trace().sample(1).sample(2).sample(3)
        trace.sequences[1] = 0
        self.assertEqual(report("info", self.write("t", trace.sample(4).end()))["inputs"][0]["lost_events"], 0)

    def test_processes_of_version_6_do_not_share_addresses(self):
        trace = nt.Trace(6).symbol("void [A] A.T::One()[OptimizedTier1]", 0x1000, pid=7).symbol("native_two", 0x1000, pid=8)
        path = self.write("t", trace.cpu(1, 0x10FF, pid=7).cpu(2, 0x1000, pid=8).cpu(3, 0x1100, pid=8).end())
        self.assertEqual(selves(report("cost", path)), {"A.T.One()": 1, "native_two": 1, "[unresolved]": 1})
        self.assertEqual(selves(report("cost", path, "--process", 7)), {"A.T.One()": 1})

    def test_unknown_blocks_are_skipped_and_a_newer_major_is_refused(self):
        trace = small(version=6).flush()
        trace.block(200, b"from the future")
        data = bytearray(trace.end())
        data[16] = 9
        self.assertEqual(report("info", self.write("minor", data))["inputs"][0]["events"], 12)
        data[12] = 7
        self.assertRefused(run("info", self.write("major", data)), "major", "version 7", "newer clrlens")

    def test_files_that_are_not_traces_are_named(self):
        for name, content, word in [("empty", b"", "empty"), ("foreign", b"\x89PNG\r\n\0\0" * 9, "not a format"),
                                    ("old", struct.pack("<I", 20) + b"!FastSerialization.1\5\5\1", "NetPerf"),
                                    ("stub", small().end()[:60], "inside its header")]:
            self.assertRefused(run("coverage", self.write(name, content)), self.folder / name, word)
        self.assertRefused(run("info", self.folder / "absent"), "absent", "No such file")

    def test_damage_in_the_middle_keeps_what_came_before(self):
        trace = small()
        data = bytearray(trace.end())
        offset, events = next(end for end in trace.block_ends if end[1])
        data[offset] = 0x77
        document = report("info", self.write("t", data))
        self.assertEqual((document["rows"][0]["cut_at_byte"], document["inputs"][0]["events"]), (offset, events))
        self.assertIn(f"byte {offset}", document["warnings"][0]["text"])

    def test_bytes_may_arrive_one_at_a_time(self):
        for version in (4, 6):
            process = subprocess.Popen([CLRLENS, "coverage", "-", "--format", "json"], env=ENVIRONMENT,
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
            trace = small(version=version)
            for n in range(3000):  # past what is read at once to tell the format
                trace.event("Filler", 1, 30, bytes(30))
            data = trace.flush().sample(40, 0x1004).end()
            process.stdin.write(data[:-400])
            for byte in data[-400:]:
                process.stdin.write(bytes([byte]))
                os.sched_yield()
            self.assertEqual(selves(json.loads(process.communicate()[0])), {"App.A.Outer()": 3, "App.A.Inner(int)": 2})

    def test_a_named_pipe(self):
        os.mkfifo(pipe := self.folder / "pipe")
        threading.Thread(target=pipe.write_bytes, args=(small().end(),), daemon=True).start()
        self.assertEqual(len(report("events", pipe, "--event", "*")["rows"]), 12)


class Damage(FileTest):
    def attempts(self, mode, data):
        done = subprocess.run([BUILD / "tests/tools/damage", mode, self.write("whole", data), self.folder / "scratch"],
                              env=ENVIRONMENT, capture_output=True, text=True, timeout=600)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [line.split()[1:] for line in done.stdout.splitlines()]

    def test_a_cut_at_every_offset_gives_every_whole_block(self):
        for trace in (small(), small(version=6).symbol("native", 0x9000).cpu(1, 0x9001)):
            data = trace.end()
            expected = []
            for size in range(len(data) + 1):
                whole = [events for offset, events in trace.block_ends if offset <= size]
                expected.append([str(whole[-1]), str(int(size < len(data)))] if whole else ["refused"])
            self.assertEqual(self.attempts("cut", data), expected)

    def test_a_changed_byte_never_crashes(self):
        for version in (4, 6):
            data = small(version=version).end()
            self.assertEqual(len(self.attempts("flip", data)), len(data))
