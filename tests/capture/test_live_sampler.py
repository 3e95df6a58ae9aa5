"""collect's own samplers, on programs whose stacks and waits are known. Nothing here needs a quiet machine."""
import contextlib
import json
import os
import re
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

from tests.support import dotnet
from tests.support.capture import CaptureTest, is_gone, wait_until
from tests.support.cli import needs_dotnet, report, warning_ids
from tests.support.sampling import refusing, stacks, without_root

SAMPLERS = ("kernel", "ptrace")


def weight(found, *names):
    """Of the stacks that have all these frames."""
    return sum(count for stack, count in found.items() if set(names) <= set(stack))


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@needs_dotnet
class SamplerTest(CaptureTest):
    def setUp(self):
        super().setUp()
        self.program = dotnet.build("tests/dotnet/Sampled")

    def launch(self, scene, seconds, *options, **popen_options):
        return self.collect(*options, "--", "dotnet", self.program, scene, seconds, **popen_options)

    def target(self, scene, *wrapper, ask=("ask",)):
        process = self.start([*wrapper, "dotnet", self.program, scene, 300, *ask], stdin=subprocess.PIPE)
        self.assertIn("ready", process.stdout.readline())
        return process

    def threads(self, *options):
        """Of several with one name, the busiest."""
        return {row["name"].partition(", thread ")[2].partition(" ")[2]: row
                for row in reversed(report("cost", self.trace, "--threads", "--top", 0, *options)["rows"])}


class Stacks(SamplerTest):
    def test_native_code_without_frame_pointers_reaches_its_managed_caller(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                self.assertHas(self.launch("native", 1.5, "--sampler", sampler), sampler=sampler, whole=True)
                found = stacks(self.trace)
                for library, callers in [("[libcrypto.so.3]", {"Hash", "Encrypt"}),
                                         ("[libSystem.IO.Compression.Native.so]", {"Compress"})]:
                    reached = sum(weight(found, "Main", "Native", caller, library) for caller in callers)
                    self.assertGreater(reached, 30)
                    self.assertGreaterEqual(reached, 0.99 * weight(found, library))
                waits = stacks(self.trace, "--waits")
                self.assertGreater(weight(waits, "Main", "Native", "Nap"), 30)
                cut_sleeps = [stack for stack in waits if stack[0] == "[stack cut]" and re.search("Sleep|cond|futex", " ".join(stack))]
                self.assertEqual(cut_sleeps, [])
                self.assertEqual(warning_ids(report("cost", self.trace)) & {"trace.unresolved", "trace.no-rundown"}, set())

    def test_libraries_that_load_just_before_the_end_are_named(self):
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                self.launch("native", 0.01, "--sampler", sampler)
                self.assertEqual([stack for stack in stacks(self.trace) if stack.count("[unresolved]") > 1], [])

    def test_the_call_thunks_of_an_r2r_image_are_named(self):
        self.launch("mixed", 0.1)
        def values(event, *options):
            return [row["values"] for row in
                    report("events", self.trace, "--event", f"Universal.System/{event}", "--top", 0, *options)["rows"]]
        [library] = [row for row in values("ProcessMapping") if row["FileName"].endswith("/System.Private.CoreLib.dll")]
        [thunks] = [row for row in values("ProcessSymbol", "--where", "Name=stub <R2R call thunk>")
                    if row["MappingId"] == library["Id"]]
        image = Path(library["FileName"]).read_bytes()
        header = image.index(b"RTR\0\x10\0")
        [count] = struct.unpack_from("<I", image, header + 12)
        address, size = next(entry[1:] for entry in struct.iter_unpack("<III", image[header + 16:][:12 * count]) if entry[0] == 106)
        start, last = int(thunks["StartAddress"], 16), int(thunks["EndAddress"], 16)
        self.assertEqual((start % 4096, last + 1 - start), (address % 4096, size))

    def test_the_callers_of_frameless_replaced_and_deep_methods(self):
        expected = {"leaf": {"Leaf": ("Main", "CallsLeaf", "Leaf")},
                    "osr": {"LongLoop": ("Main", "LongLoop"), "EndlessLoop": ("CallsEndlessLoop", "EndlessLoop")},
                    "deep": {"Half": ("Main", *["Descend"] * 301, "Mixed", "Half")}}
        for sampler in SAMPLERS:
            for scene, endings in expected.items():
                self.launch(scene, 0.6, "--sampler", sampler)
                found = stacks(self.trace)
                for leaf, ending in endings.items():
                    with self.subTest(sampler=sampler, leaf=leaf):
                        ends_there = {stack: count for stack, count in found.items() if stack[-1] == leaf}
                        self.assertEqual({stack[-len(ending):] for stack in ends_there}, {ending})
                        self.assertGreater(sum(ends_there.values()), 10)
                if scene == "osr":
                    [row] = report("cost", self.trace, "--filter", "Program.LongLoop")["rows"]
                    self.assertEqual(row["tier"], "osr")

    def test_shares_follow_the_work_and_not_the_gc_poll(self):
        target = self.target("mixed")
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                process = self.start_collect("--pid", target.pid, "--sampler", sampler)
                used = self.cpu_ms(target)
                wait_until(lambda used=used: self.cpu_ms(target) > used + 1200)
                process.terminate()
                self.finish(process)
                found = stacks(self.trace)
                for name, share in [("Half", 0.5), ("Third", 0.3), ("Fifth", 0.2), ("Copy", 0)]:
                    self.assertAlmostEqual(weight(found, name) / weight(found, "Mixed"), share, delta=0.13)

    @staticmethod
    def cpu_ms(process):
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e6

    def test_the_runtimes_own_threads_and_stubs_are_named(self):
        self.launch("json", 1.5, env={"DOTNET_gcServer": "1", "DOTNET_GCgen0size": "100000"})
        found = stacks(self.trace)
        self.assertGreater(weight(found, "[background JIT thread]", "[libclrjit.so]"), 0)
        self.assertGreater(weight(found, "[GC thread]", "[libcoreclr.so]"), 0)
        self.assertGreater(weight(found, "stub <made by the runtime>"), 0)
        self.assertLess(report("cost", self.trace)["summary"]["unresolved_share"], 0.02)

    def test_the_runtime_of_a_single_file_program_is_known_as_such(self):
        self.collect("--", dotnet.build_native("tests/dotnet/Sampled", "PublishSingleFile"), "json", 1)
        found = stacks(self.trace)
        self.assertGreater(weight(found, "[background JIT thread]", "[singlefilehost]"), 0)
        self.assertGreater(sum(count for stack, count in found.items() if stack[:2] == ("Main", "Json")), 50)
        self.assertLess(report("cost", self.trace)["summary"]["unresolved_share"], 0.02)
        self.collect("--", dotnet.build_native("tests/dotnet/Sampled", "PublishSingleFile"), "waits", 0.5)
        self.assertGreater(weight(stacks(self.trace, "--waits"), "Main", "LongSleep", "System.Threading.Thread.Sleep"), 100)

    def test_traceevent_reads_the_same_events_and_stacks(self):
        summary = self.launch("leaf", 0.5)
        theirs = json.loads(subprocess.run(["dotnet", dotnet.build("tests/dotnet/Oracle"), "report", self.trace],
                                           check=True, capture_output=True).stdout)
        self.assertHas(summary, events=sum(theirs["events"].values()), samples=theirs["events"]["Universal.Events/1"],
                       lost_events=theirs["lost"])
        found = stacks(self.trace)
        for name in ("Leaf", "CallsLeaf", "Main"):
            self.assertEqual([count for method, count in theirs["total"].items() if method.startswith(f"Sampled.Program.{name}(")],
                             [weight(found, name)])


class Times(SamplerTest):
    def test_where_threads_are_blocked(self):
        target = self.target("waits", ask=())
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                self.collect("--pid", target.pid, "--sampler", sampler, "--duration", "1.5s")
                self.assertEqual(report("cost", self.trace, "--waits")["summary"]["unit"], "ms")
                waits = stacks(self.trace, "--waits")
                self.assertAlmostEqual(weight(waits, "LongSleep") / weight(waits, "Main"), 0.75, delta=0.15)
                for name in ("ReadPipe", "ReadInput"):
                    self.assertGreater(weight(waits, name), 1400)
                    self.assertEqual(weight(stacks(self.trace), name), 0)
                row = self.threads("--from", "500ms", "--to", "1s")["Reader"]
                self.assertHas(row, running_ms=0, runnable_ms=0, blocked_ms=500)

    def test_two_busy_threads_on_one_cpu_wait_for_each_other(self):
        target = self.target("osr", "taskset", "--cpu-list", min(os.sched_getaffinity(0)))
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                self.collect("--pid", target.pid, "--sampler", sampler, "--duration", "1.5s")
                threads = self.threads("--from", "400ms", "--to", "1.2s")
                one, other = threads["Endless"], threads["dotnet"]
                self.assertAlmostEqual(one["running_ms"] + one["runnable_ms"] + one["blocked_ms"], 800, delta=1)
                self.assertGreater(one["runnable_ms"], 0.6 * other["running_ms"])
                self.assertLess(one["running_ms"] + other["running_ms"], 850)
                whole = self.threads()["Endless"]
                interval = report("info", self.trace)["rows"][0]["sample_interval_ms"]
                self.assertAlmostEqual(whole["self"] * interval / whole["running_ms"], 1, delta=0.2)


class Reach(SamplerTest):
    def test_each_sampler_takes_over_when_the_one_before_is_refused(self):
        summary = self.launch("mixed", 0.5, preexec_fn=refusing("perf_event_open"))
        self.assertHas(summary, sampler="ptrace", whole=True)
        self.assertIn("CAP_PERFMON", summary["sampler_note"])
        self.assertGreater(weight(stacks(self.trace), "Main", "Mixed", "Half"), 10)

        summary = self.launch("mixed", 0.2, preexec_fn=refusing("perf_event_open", "ptrace"))
        self.assertHas(summary, sampler="runtime", warnings=["collect.runtime-sampler"])
        self.assertIn("CAP_SYS_PTRACE", summary["sampler_note"])
        self.assertEqual(report("cost", self.trace)["summary"]["measure"], "thread_time")

    def test_a_sampler_that_is_named_is_not_replaced(self):
        refused = self.launch("mixed", 0, "--sampler", "kernel", code=2, preexec_fn=refusing("perf_event_open"))
        self.assertIn("--sampler kernel: perf_event_open failed", refused["stderr"])
        self.assertFalse(self.trace.exists())
        self.assertHas(self.launch("mixed", 0.1, "--sampler", "none"), sampler="none", samples=0)

    def test_without_root_time_in_the_kernel_still_counts(self):
        clrlens, program, options = without_root(self.folder, self.program)
        for sampler, frame in [("kernel", "[kernel, whose callers need root]"), ("ptrace", "ReadZeros")]:
            with self.subTest(sampler):
                self.trace.unlink(missing_ok=True)
                self.finish(self.start([clrlens, "collect", "--format", "json", "-o", self.trace, "--sampler", sampler, "--",
                                        "dotnet", program, "zeros", 1], stderr=subprocess.PIPE, **options))
                self.assertGreater(weight(stacks(self.trace), frame), 0.5 * self.threads()["dotnet"]["running_ms"])

    def test_without_root_threads_that_switch_often_keep_their_time_and_shares(self):
        """Whether that takes slow timers depends on the machine."""
        clrlens, program, options = without_root(self.folder, self.program)
        summary = self.finish(self.start([clrlens, "collect", "--format", "json", "-o", self.trace, "--sampler", "kernel", "--", "taskset",
                                          "--cpu-list", min(os.sched_getaffinity(0)), "dotnet", program, "turns", 6], stderr=subprocess.PIPE, **options))
        found = stacks(self.trace)
        self.assertEqual(sum(found.values()), summary["samples"] + 9 * summary["slow_samples"] + summary["lost_samples"])
        sampled_share = sum(found.values()) / sum(row["running_ms"] or 0 for row in self.threads().values())
        self.assertTrue(0.5 < sampled_share < 1.25, sampled_share)  # a thread's timer misses the switches themselves
        self.assertAlmostEqual(weight(found, "Main", "Half") / weight(found, "Half"), 0.75, delta=0.2)

    def test_the_child_of_a_wrapper(self):
        self.collect("--name", "Sampled", "--", "sh", "-c", 'sleep 0.1; dotnet "$0" mixed 0.4; true', self.program)
        self.assertGreater(weight(stacks(self.trace), "Main", "Mixed", "Half"), 10)

    def test_another_pid_namespace(self):
        contain = ["unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
        if subprocess.run([*contain, "true"]).returncode:
            self.skipTest("needs the right to make namespaces")
        outer = self.target("mixed", *contain, "sh", "-c", 'mount -t tmpfs none "$TMPDIR" && exec "$@"', "sh")
        for sampler in SAMPLERS:
            self.collect("--pid", *children(outer.pid), "--sampler", sampler, "--duration", "500ms", env={"CLRLENS_SOCKET_DIR": ""})
            self.assertGreater(weight(stacks(self.trace, "--thread", 1), "Main", "Mixed", "Half"), 10)
        self.assertHas(self.collect("--", *contain, "dotnet", self.program, "mixed", 0.4), sampler="kernel")
        self.assertGreater(weight(stacks(self.trace, "--thread", 1), "Main", "Mixed", "Half"), 10)


class Harmless(SamplerTest):
    def assertGoesOn(self, target):
        def rounds():
            print(file=target.stdin, flush=True)
            return int(target.stdout.readline())
        before = rounds()
        wait_until(lambda: rounds() > before + 10)

    def sampling(self, target, sampler, **options):
        """clrlens, and the process that samples for it."""
        for draft in self.folder.glob("out.nettrace.*"):
            draft.unlink()
        process = self.start_collect("--pid", target.pid, "--sampler", sampler, **options)
        self.wait_for_bytes(2000)
        [helper] = [pid for pid in children(process.pid) if Path(f"/proc/{pid}/comm").read_text() == "clr-sampler\n"]
        return process, helper

    def test_stopping_or_killing_clrlens_or_its_sampler(self):
        target = self.target("signals")
        for sampler in SAMPLERS:
            with self.subTest(sampler):
                process, helper = self.sampling(target, sampler)
                process.send_signal(signal.SIGSTOP)
                self.assertGoesOn(target)
                for _ in range(10):
                    os.kill(helper, signal.SIGSTOP)
                    self.assertGoesOn(target)
                    os.kill(helper, signal.SIGCONT)
                    time.sleep(0.01)
                process.kill()
                wait_until(lambda helper=helper: is_gone(helper))
                self.assertGoesOn(target)

                process, helper = self.sampling(target, sampler)
                os.kill(helper, signal.SIGKILL)
                self.assertGoesOn(target)
                process.terminate()
                self.assertIn("the sampler was killed", self.finish(process, 3)["reason"])

    def test_lost_samples_are_counted_and_stay_in_the_total(self):
        target = self.target("mixed")
        process, helper = self.sampling(target, "kernel")
        cpus = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(target.pid, cpus[:1])
        os.kill(helper, signal.SIGSTOP)
        used = Stacks.cpu_ms(target)
        wait_until(lambda: Stacks.cpu_ms(target) > used + 1000)  # a CPU's ring holds about 500 samples
        for thread in Path(f"/proc/{target.pid}/task").iterdir():  # so that no later sample reports the loss
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cpus[-1:])
        os.kill(helper, signal.SIGCONT)
        used = Stacks.cpu_ms(target)
        wait_until(lambda: Stacks.cpu_ms(target) > used + 200)
        process.terminate()
        summary = self.finish(process)
        self.assertIn("collect.lost-samples", summary["warnings"])
        found = stacks(self.trace)
        self.assertEqual(found[("[lost samples]",)], summary["lost_samples"])
        self.assertAlmostEqual(sum(found.values()) / sum(row["running_ms"] or 0 for row in self.threads().values()), 1, delta=0.15)

    def test_threads_that_switch_often_are_sampled_by_cpu_and_without_other_programs(self):
        def count_timers():
            return sum("perf_event" in os.path.realpath(fd) for fd in Path(f"/proc/{helper}/fd").iterdir())

        def let_work():
            used = Stacks.cpu_ms(target)
            wait_until(lambda: Stacks.cpu_ms(target) > used + 400)
        may_sample_cpus = subprocess.run(["perf", "stat", "-a", "-e", "cpu-clock", "true"], capture_output=True).returncode == 0
        target = self.target("turns", "taskset", "--cpu-list", min(os.sched_getaffinity(0)))
        self.start(["sha256sum", "/dev/zero"])
        process, helper = self.sampling(target, "kernel")
        let_work()
        busy = count_timers()
        target.send_signal(signal.SIGSTOP)
        if may_sample_cpus and os.cpu_count() <= 4:  # two threads are too few for a large machine
            wait_until(lambda: count_timers() == busy - os.cpu_count())
        target.send_signal(signal.SIGCONT)
        let_work()
        process.terminate()
        self.finish(process)
        threads = self.threads()
        self.assertLessEqual({"dotnet", "Partner"}, set(threads))
        self.assertNotIn("sha256sum", threads)
        self.assertAlmostEqual(sum(stacks(self.trace).values()) / sum(row["running_ms"] or 0 for row in threads.values()), 1, delta=0.15)
        self.assertAlmostEqual(weight(stacks(self.trace), "Main", "Half") / weight(stacks(self.trace), "Half"), 0.75, delta=0.1)

    def test_a_full_disk(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000,) * 2)
        target = self.target("deep")
        for sampler in SAMPLERS:
            self.trace.unlink(missing_ok=True)
            summary = self.collect("--pid", target.pid, "--sampler", sampler, "--duration", "1s", code=3, preexec_fn=cap)
            self.assertIn("File too large", summary["reason"])
            self.assertGoesOn(target)

    def test_thousands_of_threads(self):
        target = self.target("threads")
        for sampler in SAMPLERS:
            process, _ = self.sampling(target, sampler)
            used = Stacks.cpu_ms(target)
            wait_until(lambda used=used: Stacks.cpu_ms(target) > used + 700)
            process.terminate()
            self.assertHas(self.finish(process), whole=True)
            self.assertGreater(weight(stacks(self.trace), "Main", "Mixed", "Half"), 10)
            rows = report("cost", self.trace, "--threads", "--top", 0)["rows"]
            self.assertEqual(sum(row["name"].endswith(" Idle") and row["blocked_ms"] > 300 for row in rows), 2000)
        self.assertGoesOn(target)

    def test_too_few_descriptors_for_the_kernel(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_NOFILE, (1024,) * 2)
        summary = self.collect("--pid", self.target("threads").pid, "--duration", "300ms", preexec_fn=cap)
        self.assertHas(summary, sampler="ptrace", whole=True)
        self.assertIn("open files", summary["sampler_note"])

    def test_ptrace_makes_no_system_call_fail(self):
        self.assertHas(self.launch("poll", 1.5, "--sampler", "ptrace"), program_exit_code=0)
