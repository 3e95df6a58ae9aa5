"""Raw ETL files that the test writes."""
import gzip
import io
import random
import struct
import zipfile

from tests.support.cli import FileTest, report, run, warning_ids
from tests.support.etl import AT_END, BEGIN, BENCHMARK, END, KERNEL_BASE, RUNDOWN, Etl, narrow, wide
from tests.support.exports import column, warning

MAIN, WORK, IDLE, PLUGIN, FAULT = 0x1000, 0x2000, 0x3000, 0x70000, KERNEL_BASE + 0x10
IN_KERNEL = "[unresolved in ntoskrnl]"


def game(**options):
    trace = Etl(**options).process(40, "game.exe", "game.exe -level 1").thread(40, 7, "Render")
    trace.interval(0, 10000, "Timer").image(40, "C:\\game\\plugin.dll", PLUGIN, 0x1000)
    trace.image(0, "\\SystemRoot\\ntoskrnl.exe", KERNEL_BASE if trace.pointer_size == 8 else 1 << 31, 0x1000)
    for name, start in [("Main", MAIN), ("Work", WORK), ("Rest", IDLE)]:
        trace.method(900, 40, "Game", name, start, 0x100, rundown=True)
    return trace.modern(901, RUNDOWN, 146, bytes(2), 40, 41)


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), bytes(content))
    return packed.getvalue()


class EtlTest(FileTest):
    def path(self, trace):
        return self.write("trace", bytes(trace))

    def stacks(self, trace, *options):
        done = run("cost", self.path(trace), "--format", "folded", *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        lines = (line.rsplit(" ", 1) for line in done.stdout.replace("Game.", "").replace("()", "").splitlines())
        return {";".join(frame.split("!")[-1] for frame in stack.split(";")): int(count) for stack, count in lines}

    def processes(self, trace):
        return column(report("cost", self.path(trace), "--processes"), "self")


class Container(EtlTest):
    def test_the_interval_is_the_one_that_the_samples_had(self):
        restored = struct.pack("<3I", 0, 10000, 1250)
        trace = game().interval(0, 1250, "Timer", time=1).sample(2, 40, 7, [WORK]).perfinfo(3, 15, 72, restored)
        self.assertEqual(report("info", self.path(trace))["rows"][0]["sample_interval_ms"], 0.125)

    def busy(self, **options):
        trace = game(**options)
        for n in range(300):
            trace.sample(1 + n, 40, 7, [WORK, MAIN] if n % 3 else [MAIN], cpu=n % 4)
        return trace

    def test_every_shape_of_file_reads_alike(self):
        for options in [{}, {"compressed": True}, {"pointer_size": 4}, {"frequency": 3_117_777},
                        {"compressed": True, "buffer_size": 1024}]:
            with self.subTest(options):
                trace = self.busy(**options)
                self.assertEqual(self.stacks(trace), {"Main": 100, "Main;Work": 200})
                self.assertEqual(self.stacks(trace, "--from", 0.5, "--to", 3.5), {"Main": 1, "Main;Work": 2})

    def test_a_zip_a_gzip_and_a_pipe(self):
        data = bytes(self.busy(compressed=True))
        packed = zipped(a_etl=data, PerfViewLogFile_txt=b"a log\0")
        for document in [report("cost", self.path(packed)), report("cost", self.path(gzip.compress(data))),
                         report("cost", "-", stdin=data), report("cost", "-", stdin=packed)]:
            self.assertEqual((document["summary"]["total"], document["warnings"]), (300, []))
        listed = report("events", "-", "--event", "SampledProfile", stdin=data)["rows"]
        self.assertEqual([row["time_ms"] for row in listed], list(range(1, 301)))

    def test_matches_of_every_length_unpack(self):
        generator = random.Random(1)
        texts = ["".join(generator.choice("abcdefgh") for _ in range(period)) * repeats
                 for period in (1, 2, 5, 9, 17, 40) for repeats in (2, 11, 27, 290)]
        trace = game(compressed=True)
        for n, text in enumerate(texts):
            trace.mark(n, text)
        rows = report("events", self.path(trace), "--event", "Mark")["rows"]
        self.assertEqual([row["fields"] for row in rows], [f"Message={text}" for text in texts])

    def test_another_compression_is_refused_by_name(self):
        for number, name in [(2, "LZNT1"), (4, "Xpress Huffman")]:
            trace = self.busy(compressed=True)
            trace.compression = number
            self.assertRefused(run("info", self.path(trace)), name, "xperf -merge")
        trace.compression = 9
        first = trace.first_buffer(2)
        self.assertRefused(run("info", self.path(first + trace.buffers()[0][:72] + b"\xff" * 60000)),
                           f"byte {len(first)}", "format 9")

    def test_a_cut_file_keeps_its_whole_buffers(self):
        for options in [{"buffer_size": 4096}, {"buffer_size": 4096, "compressed": True}]:
            trace = game(**options)
            for n in range(60):
                trace.sample(1 + n, 40, 7, [MAIN], cpu=1 + n % 2)
            data, last = bytes(trace), len(trace.buffers()[-1])
            for missing in (1, last - 10, last):
                document = report("info", self.path(data[:-missing]))
                self.assertEqual((document["rows"][0]["samples"], document["rows"][0]["cut_at_byte"]),
                                 (30, len(data) - last))
        self.assertRefused(run("info", self.path(data[:200])), "byte 72", "header")

    def test_unused_room_at_the_end_is_no_cut(self):
        self.assertEqual(report("info", self.path(bytes(self.busy()) + bytes(65536)))["rows"][0]["trust"], "whole")

    def test_losses_are_reported(self):
        document = report("info", self.path(self.busy(lost_events=7, lost_buffers=2)))
        self.assertEqual(document["inputs"][0]["lost_events"], 9)
        self.assertIn("2 whole buffers", warning(document, "etl.lost-buffers"))

    def test_a_damaged_buffer_loses_only_its_own_rest(self):
        trace = self.busy()
        trace.add(150, 3, struct.pack("<HBB", 9999, 99, 0xC0) + bytes(20))
        document = report("info", self.path(trace))
        self.assertEqual(document["rows"][0]["samples"], 300 - 38)
        self.assertIn("trace.damaged-events", warning_ids(document))

    def test_changed_bytes_never_crash(self):
        generator = random.Random(2)
        for compressed in (False, True):
            trace = game(compressed=compressed, buffer_size=2048).switch(1, 0, 7, [1]).switch(2, 7, 0, [5])
            data = bytes(trace.sample(3, 40, 7, [FAULT]).use_key(4, 3, 40, 7, 1).define_key(5, 1, [MAIN]))
            for n in range(25):
                changed = bytearray(data)
                for _ in range(8):
                    changed[generator.randrange(len(data))] = generator.choice([0, 1, 0x80, 0xFF])
                run(*[("overview",), ("events", "--event", "*", "--detail")][n % 2], self.path(changed))

    def test_sessions_of_one_recording_are_joined(self):
        kernel = Etl().process(40, "game.exe").thread(40, 7).sample(5, 40, 7, [WORK]).mark(50, "end")
        user = Etl(start=1).method(2, 40, "Game", "Work", WORK, 0x100)
        both = zipped(user_etl=user, kernel_etl=kernel)
        self.assertEqual(self.stacks(both), {"Work": 1})
        self.assertEqual(report("info", self.path(both))["rows"][0]["dialect"], "ETL, joined from 2 files")
        rundown = Etl(start=60, logger="SessionRundown").method(61, 40, "Game", "Late", WORK, 0x100, rundown=True)
        self.assertEqual(self.stacks(zipped(kernel_etl=kernel, rundown_etl=rundown)), {"Late": 1})
        later = Etl(start=100).method(102, 40, "Game", "Work", WORK, 0x100)
        for other in (later, kernel, self.busy()):
            self.assertEqual(len(report("info", self.path(zipped(a_etl=kernel, b_etl=other)))["rows"]), 2)


class Stacks(EtlTest):
    def test_a_key_means_its_next_definition(self):
        trace = game()
        for time in (1, 2, 5):
            trace.sample(time, 40, 7, [WORK], stack=False).use_key(time, time, 40, 7, 0xAA)
        trace.define_key(0.5, 0xAA, [WORK, PLUGIN], cpu=2).define_key(3, 0xAA, [WORK, MAIN], cpu=1)
        trace.define_key(9, 0xAA, [WORK, IDLE], rundown=True)
        self.assertEqual(self.stacks(trace), {"Main;Work": 2, "Rest;Work": 1})

    def test_a_user_half_completes_every_waiting_kernel_half(self):
        trace = game().thread(40, 8).sample(1, 40, 7, [FAULT]).sample(2, 40, 7, [FAULT], stack=False)
        trace.use_key(2, 2, 40, 7, 5, kernel=True).define_key(800, 5, [FAULT])
        trace.sample(3, 40, 8, [IDLE]).stack(400, 2.5, 40, 7, [WORK, MAIN], cpu=2)
        trace.sample(500, 40, 7, [FAULT, MAIN]).sample(501, 40, 7, [IDLE]).sample(600, 40, 7, [FAULT])
        self.assertEqual(self.stacks(trace), {f"Main;Work;{IN_KERNEL}": 2, "Rest": 2, f"Main;{IN_KERNEL}": 1,
                                              f"[stack cut];{IN_KERNEL}": 1})

    def test_the_stacks_of_other_events_are_left_alone(self):
        trace = game().thread(40, 8).sample(1, 40, 7, [WORK, MAIN]).sample(2, 40, 7, [WORK], stack=False)
        trace.stack(2, 2, 40, 8, [WORK, IDLE]).stack(3, 1.5, 40, 7, [WORK, IDLE])
        self.assertEqual(self.stacks(trace), {"Main;Work": 1, "[stack cut];Work": 1})

    def test_foreign_stacks_give_way_to_the_sampled_address(self):
        for wrong, expected in [(1, {"Main;Work": 19, "[stack cut];Work": 1}), (8, {"[stack cut];Work": 20})]:
            trace = game()
            for n in range(20):
                trace.sample(n + 1, 40, 7, [WORK], stack=False)
                trace.stack(n + 1, n + 1, 40, 7, [IDLE if n < wrong else WORK, MAIN])
            self.assertEqual(self.stacks(trace), expected)
        document = report("cost", self.path(trace))
        self.assertIn("8 of 20 stacks", warning(document, "etl.foreign-stacks"))

    def test_a_stack_that_does_not_reach_the_threads_start_is_cut(self):
        trace = game().image(40, "ntdll.dll", 0x80000, 0x1000).sample(1, 40, 7, [WORK, 0x80010]).sample(2, 40, 7, [WORK, MAIN])
        self.assertEqual(self.stacks(trace), {"[unresolved in ntdll];Work": 1, "[stack cut];Main;Work": 1})

    def test_a_trace_without_stacks_says_so(self):
        trace = game().sample(1, 40, 7, [WORK], stack=False)
        self.assertEqual(self.stacks(trace), {"Work": 1})
        self.assertIn("etl.no-stacks", warning_ids(report("cost", self.path(trace))))

    def test_an_image_is_found_by_time(self):
        trace = game().image(40, "a.dll", 0x90000, 0x1000, time=1, opcode=BEGIN)
        trace.image(40, "a.dll", 0x90000, 0x1000, time=3, opcode=END)
        trace.image(40, "b.dll", 0x90000, 0x2000, time=5, opcode=BEGIN)
        trace.image(40, "late.dll", 0xA0000, 0x1000, time=800, opcode=AT_END).image(50, "other.dll", 0xB0000, 0x1000)
        for time, address in [(2, 0x90010), (6, 0x90010), (7, 0x90010), (8, 0xA0010), (9, 0xB0010)]:
            trace.sample(time, 40, 7, [address])
        self.assertEqual(self.stacks(trace), {"[unresolved in a]": 1, "[unresolved in b]": 2,
                                              "[unresolved in late]": 1, "[unresolved]": 1})

    def test_each_build_of_an_image_keeps_its_own_pdb(self):
        first, second = ("a.pdb", bytes([1] * 16), 1), ("a.pdb", bytes([2] * 16), 1)
        for unloads in (True, False):
            trace = game().image(40, "a.dll", 0x90000, 0x1000, first, time=1, opcode=BEGIN)
            if unloads:
                trace.image(40, "a.dll", 0x90000, 0x1000, first, time=3, opcode=END)
            trace.image(40, "a.dll", 0x90000, 0x1000, second, time=5, opcode=BEGIN)
            for time in (2, 6, 7):
                trace.sample(time, 40, 7, [0x90010])
            rows = report("symbols", self.path(trace))["rows"]
            self.assertEqual({digits: row["self"] for row in rows for digits in ("0101", "0202") if digits in str(row)},
                             {"0101": 1, "0202": 2})


class Processes(EtlTest):
    def test_it_opens_on_the_busiest_that_is_not_the_recorder(self):
        trace = game().sample(1, 40, 7, [WORK]).sample(2, 40, 7, [WORK])
        for pid, name, count in [(900, "mytool.exe", 9), (60, "wpr.exe", 8), (4, "System", 7), (70, "dwm.exe", 1)]:
            trace.process(pid, name).thread(pid, pid + 1)
            for n in range(count):
                trace.sample(n + 1, pid, pid + 1, [0x500], cpu=1)
        path = self.path(trace.sample(3, 0, 0, [FAULT], cpu=2).sample(4, 0, 0, [FAULT], cpu=2, in_dpc=True))
        summary = report("cost", path)["summary"]
        self.assertEqual((summary["process"], summary["pid"], summary["total"]), ("game (40)", 40, 2))
        self.assertEqual(self.processes(trace), {"mytool (900)": 9, "wpr (60)": 8, "System (4)": 7, "game (40)": 2,
                                                 "dwm (70)": 1, "Idle (0)": 1})
        for options, total in [(["--process", "wpr"], 8), (["--process", "*"], 28), (["--thread", 71], 1),
                               (["--thread", "render"], 2)]:
            self.assertEqual(report("cost", path, *options)["summary"]["total"], total)

    def test_ids_that_come_back_are_new_processes_and_threads(self):
        trace = Etl().process(40, "first.exe").thread(40, 7).sample(1, 40, 7, [WORK])
        trace.thread(40, 7, time=2, opcode=END).process(40, "first.exe", time=3, opcode=END)
        trace.process(40, "second.exe", time=4, opcode=BEGIN).thread(40, 7, time=5, opcode=BEGIN)
        trace.sample(6, 40, 7, [WORK], cpu=1).sample(7, 40, 7, [WORK], cpu=1)
        self.assertEqual(self.processes(trace), {"first (40)": 1, "second (40)": 2})
        rows = report("events", self.path(trace), "--event", "SampledProfile", "--process", "second")["rows"]
        self.assertEqual([row["time_ms"] for row in rows], [6, 7])

    def test_a_trace_that_lists_threads_only_at_its_end(self):
        trace = Etl().sample(1, 40, 7, [WORK], stack=False).sample(2, 50, 9, [WORK], stack=False)
        trace.process(40, "game.exe", time=9, opcode=AT_END).thread(40, 7, time=9, opcode=AT_END)
        self.assertEqual(self.processes(trace), {"game (40)": 1, "[unknown process] (0)": 1})

    def test_context_switches_give_time_on_a_processor(self):
        trace = game().switch(1, 0, 7).switch(4, 7, 0).switch(10, 0, 7, cpu=1).switch(12, 7, 0, cpu=1)
        trace.switch(20, 0, 7).switch(90, 99, 0)
        row = report("cost", self.path(trace), "--processes", "--filter", "game")["rows"][0]
        self.assertEqual((row["switches"], row["running_ms"]), (3, 5))

    def test_one_process_lends_no_evidence_to_another(self):
        trace = game().process(50, "other.exe").method(5, 50, "Other", "Run", MAIN, 0x10)
        for process, complete in [("game", True), ("other", False), ("*", False)]:
            self.assertEqual(report("coverage", self.path(trace), "--process", process)["summary"]["rundown"], complete)


class Events(EtlTest):
    PROVIDER = "11111111-2222-5333-4444-555555555555"

    def sampled(self):
        trace = game()
        for time in range(1, 11):
            trace.sample(time, 40, 7, [WORK])
        return trace

    def tracelogging(self, trace, time, name, opcode=0, fields=b"", payload=b"", items=()):
        sized = lambda data: struct.pack("<H", len(data) + 2) + data
        return trace.modern(time, self.PROVIDER, 0, payload, 40, 7, opcode, items=[
            (12, sized(narrow("My.Game"))), (11, sized(b"\0" + narrow(name) + fields)), *items])

    def test_intervals_from_marks_strings_and_activities(self):
        trace = self.sampled().mark(0.5, "Load:start").mark(1.5, "Load:stop").mark(2, "a point")
        trace.string(1.5, 40, 7, "Combat:start").string(3.5, 40, 7, "Combat:stop").string(4, 40, 7, "hello")
        self.tracelogging(self.tracelogging(trace, 3.5, "Frame", 1), 6.5, "Frame", 2)
        trace.modern(6.5, BENCHMARK, 15, bytes(8), 40, 7, 1).modern(10.5, BENCHMARK, 16, bytes(8), 40, 7, 2)
        for name, count in [("Load", 1), ("Combat", 2), ("My.Game/Frame", 3), ("WorkloadActual", 4)]:
            self.assertEqual(self.stacks(trace, "--interval", name), {"Work": count})

    def test_a_manifest_names_events_wherever_it_comes(self):
        manifest = ('<m><provider name="Shop"><events><event value="1" symbol="SaleStart" template="t"/>'
                    '<event value="2" task="Sale" opcode="win:Stop"/></events><templates><template tid="t">'
                    '<data name="item" inType="win:UnicodeString"/><data name="price" inType="win:Int32"/>'
                    '</template></templates></provider></m>').encode()
        trace = self.sampled().modern(1.5, self.PROVIDER, 1, wide("hat") + struct.pack("<i", -3), 40, 7, 1)
        trace.modern(4.5, self.PROVIDER, 2, b"", 40, 7, 2)
        for n, chunk in enumerate([manifest[:50], manifest[50:]]):
            trace.modern(20 + n, self.PROVIDER, 65534, struct.pack("<4BHH", 1, 1, 0, 0x5B, 2, n) + chunk, 40, 7)
        self.assertEqual(self.stacks(trace, "--interval", "Shop/Sale"), {"Work": 3})
        row = report("events", self.path(trace), "--event", "Shop/SaleStart")["rows"][0]
        self.assertEqual((row["fields"], row["pid"], row["thread"]), ("item=hat price=-3", 40, 7))

    def test_a_manifest_names_enumerated_values(self):
        manifest = ('<m><provider name="Shop"><maps><valueMap name="Size"><map value="0x2" message="$(string.map.Size.Large)"/></valueMap>'
                    '<bitMap name="Extras"><map value="0x1" message="$(string.map.Extras.Box)"/>'
                    '<map value="0x4" message="$(string.map.Extras.Bow)"/></bitMap></maps>'
                    '<events><event value="1" symbol="Sale" template="t"/></events><templates><template tid="t">'
                    '<data name="size" inType="win:UInt32" map="Size"/><data name="extras" inType="win:UInt32" map="Extras"/>'
                    '</template></templates></provider></m>').encode()
        trace = game().modern(1, self.PROVIDER, 65534, struct.pack("<4BHH", 1, 1, 0, 0x5B, 1, 0) + manifest, 40, 7)
        trace.modern(2, self.PROVIDER, 1, struct.pack("<II", 2, 5), 40, 7)
        self.assertEqual(report("events", self.path(trace), "--event", "Sale")["rows"][0]["enums"], {"size": "Large", "extras": "Box|Bow"})

    def test_tracelogging_fields_and_an_attached_stack(self):
        fields = narrow("hits") + b"\x48" + narrow("at") + b"\x98\x02" + narrow("x") + b"\x07" + narrow("ok") + b"\x84\x03"
        trace = self.tracelogging(game(), 1, "Shot", 0, fields, struct.pack("<HIIiB", 2, 5, 6, -1, 1),
                                  [(6, struct.pack("<3Q", 0, PLUGIN + 1, MAIN))])
        text = run("events", self.path(trace), "--event", "Shot", "--detail").stdout
        self.assertIn("hits=[5, 6] x=-1 ok=true", text)
        self.assertRegex(text, r"0x70001 \[unresolved in plugin\]\s+Game.Main\(\)")

    def test_kernel_fields_and_unknown_events(self):
        trace = game().classic(1, self.PROVIDER, 9, b"\1\2").system(2, 9, 10, b"")
        trace.add(3, 0, struct.pack("<HBBHHqII", 24, 0, 0x90, 5, 8 | 32, trace.ticks(3), 7, 40))
        path = self.path(trace)
        self.assertIn("UserSID=S-1-5-18", run("events", path, "--event", "ProcessDCStart").stdout)
        kinds = {(row["provider"], row["name"]) for row in report("events", path)["rows"]}
        self.assertLessEqual({(self.PROVIDER, "Event(9)"), ("Windows Kernel", "Registry(10)"), ("WPP", "Event(0)")}, kinds)
