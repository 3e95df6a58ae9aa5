"""What the samplers record beside CPU samples, in files written from the manual's description."""
from tests.support.cli import FileTest, report, warning_ids
from tests.support.nettrace import MS, Trace, sized16, varint

OWN = "Clrlens.Sampler"
LIBRARY, FUNCTION, WORKER = 0x70000, 0x70100, 7


class Recording(Trace):
    def __init__(self, is_own=True):
        super().__init__(version=6)
        if is_own:
            self.event(OWN, 1, 0, sized16(b"kernel") + varint(2 * MS) + varint(1) * 2, name="Sampler")
        self.mapping(1, "/lib/libzip.so.1", LIBRARY, 0x1000).symbol("zip", FUNCTION)

    def times(self, time, running, runnable, elapsed):
        payload = b"".join(varint(ms * MS) for ms in (running, runnable, elapsed))
        return self.event(OWN, 2, time, payload, thread=WORKER, name="ThreadTimes")

    def wait(self, time, ms):
        return self.event("Universal.Events", 2, time, varint(ms * MS), stack=[FUNCTION], thread=WORKER, name="cswitch")


class SamplerEvents(FileTest):
    def cost(self, recording, *options):
        return report("cost", self.write("own.nettrace", recording.end()), *options)

    def times(self, recording, *options):
        [row] = [row for row in self.cost(recording, "--threads", *options)["rows"] if row["thread"] == WORKER]
        return [row[key] for key in ("running_ms", "runnable_ms", "blocked_ms")]

    def test_a_wait_for_a_cpu_is_counted_when_it_ends_and_moved_to_where_it_was(self):
        def recording():  # blocked until 60, waits until 106, and runs until 110
            return Recording().times(100, 0, 0, 100).times(110, 4, 46, 10).times(200, 0, 0, 90)
        self.assertEqual(self.times(recording()), [4, 46, 150])
        self.assertEqual(self.times(recording(), "--from", "100ms", "--to", "110ms"), [4, 6, 0])
        self.assertEqual(self.times(recording(), "--to", "100ms"), [0, 40, 60])
        self.assertEqual(self.times(recording(), "--from", "150ms"), [0, 0, 50])

    def test_a_thread_has_no_time_outside_its_life(self):
        self.assertEqual(self.times(Recording().times(100, 30, 0, 10).times(150, 0, 0, 50).cpu(400, FUNCTION)), [30, 0, 50])

    def test_times_are_unknown_where_they_were_not_recorded(self):
        self.assertEqual(self.times(Recording(is_own=False).cpu(1, FUNCTION, thread=WORKER)), [None] * 3)

    def test_a_range_of_time_gets_its_part_of_a_long_wait(self):
        self.assertAlmostEqual(self.cost(Recording().wait(500, 400), "--waits")["summary"]["total"], 400)
        self.assertAlmostEqual(self.cost(Recording().wait(500, 400), "--waits", "--to", "200ms")["summary"]["total"], 100)
        self.assertEqual(self.cost(Recording(is_own=False).cpu(1, FUNCTION).wait(500, 400), "--waits")["rows"], [])

    def test_a_sample_of_a_slow_timer_stands_for_several_intervals(self):
        for values, total in [([1, 10, 10], 21), ([10, 10], 20)]:
            recording = Recording()
            for time, value in enumerate(values):
                recording.event("Universal.Events", 1, time + 1, varint(value), stack=[FUNCTION], thread=WORKER, name="cpu")
            document = self.cost(recording)
            self.assertEqual((document["summary"]["total"], document["summary"]["unit"], document["inputs"][0]["samples"]),
                             (total, "sample", len(values)))

    def test_a_stripped_library_is_one_known_frame_and_lost_samples_are_unknown(self):
        recording = Recording().cpu(1, LIBRARY + 1, LIBRARY + 9, FUNCTION)
        document = self.cost(recording.event(OWN, 3, 2, varint(3), thread=0, name="LostSamples"), "--tree", "--depth", 5)
        self.assertEqual([(row["name"], row["self"], row["kind"]) for row in document["rows"]],
                         [("[lost samples]", 3, "marker"), ("zip", 0, "native"), ("[libzip.so.1]", 1, "native")])
        self.assertEqual(document["summary"]["unresolved_share"], 0.75)
        self.assertEqual(warning_ids(document), {"trace.lost-samples"})
