"""Modes that name a page, with a stand-in for the browser. A page here is Python."""
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.capture import is_gone, wait_until
from tests.support.cli import CLRLENS, ENVIRONMENT, ROOT, report, run
from tests.harness.support import HarnessTest, column, desktop, mode, rows

# Plays the runtime of a page, which sends the end of its trace only when it is asked to stop.
TRACED = f"""
if "CLRLENS_LISTEN" in variables:
    sys.path.insert(0, {str(ROOT)!r})
    from tests.support.websocket import WebSocket
    def answer():
        link = WebSocket(variables["CLRLENS_LISTEN"], origin="http://" + URL.netloc)
        link.sendall(b"ADVR_V1" + bytes(17) + (42).to_bytes(8, "little") + bytes(2))
        link.recv()
        link.sendall(b"DOTNET_IPC_V1\\0\\x1c\\0\\xff\\0\\0\\0" + (1).to_bytes(8, "little"))
        return link
    trace = Path("page.trace").read_bytes()
    stream, resume = answer(), answer()
    stream.sendall(trace[:200])
    finish()
    stop = answer()
    stream.sendall(trace[200:])
else:
    finish()
"""


class PageTest(HarnessTest):
    def setUp(self):
        super().setUp()
        self.write("bin/chromium", f'#!/bin/sh\nexec {sys.executable} -B {ROOT}/tests/support/stand_in_browser.py "$@"\n').chmod(0o755)
        self.write("browsers.log", "")
        (self.folder / "tmp").mkdir()
        self.env = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "TMPDIR": str(self.folder / "tmp")}

    def page_plan(self, *modes, **keys):
        """Its baseline is a command that prints the result 42."""
        plain = {"name": "plain", "command": ["printf", "clrlens result 42\nclrlens iteration 900\n"], "trace": "none"}
        return self.plan(plain, *modes, **{"launches": 1, **keys})

    def open_pages(self, *modes, **keys):
        document = report("harness", self.page_plan(*modes, **keys), "-o", self.new_folder(), env=self.env)
        self.assertTrue(self.nothing_is_left())
        return document

    def open_page(self, code, **keys):
        self.write("site/index.html", code)
        return self.open_pages(mode("page", page="site"), **keys)

    def browsers(self):
        return [json.loads(line) for line in (self.folder / "browsers.log").read_text().splitlines()]

    def nothing_is_left(self):
        return not any((self.folder / "tmp").iterdir()) and all(
            not Path(one["profile"]).parent.exists() and all(map(is_gone, one["pids"])) for one in self.browsers())

    def kept(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def printed(self):
        return json.loads((self.results / "harness.json").read_text())["launches"][-1]


class Serving(PageTest):
    def test_only_the_folder_is_served(self):
        self.write("secret.txt", "secret")
        self.write("site-2/secret.txt", "secret")
        self.write("site/.env", "secret")
        self.write("site/lib/a b%.wasm", b"\0asm" * 1_000_000)
        self.write("site/lib/index.html", "inner")
        for name, target in [("out", "../secret.txt"), ("up", ".."), ("twin", "../site-2"), ("hidden", ".env"), ("in", "lib/index.html")]:
            (self.folder / "site" / name).symlink_to(target)
        os.mkfifo(self.folder / "site/pipe")
        refused = ["/../secret.txt", "/lib/../../secret.txt", "/%2e%2e/secret.txt", "/..%2Fsecret.txt", "/out", "/up/secret.txt",
                   "/twin/secret.txt", "-2/secret.txt", "/.env", "/hidden", "/pipe", "/in%00.js", f"/{self.folder}/secret.txt", "/%", "/up"]
        self.open_page(f"""
idle = socket.create_connection((URL.hostname, URL.port))
status, headers, body = ask("/lib/a%20b%25.wasm?v=1")
keep("seen", [[ask(path)[0] for path in {refused}], [ask(path)[2].decode() for path in ("/in", "/lib", "/lib/")],
              [status, headers["Content-Type"], headers["Content-Length"], body == b"\\0asm" * 1_000_000],
              [ask("/in", host="evil.example")[0], ask("/in", "PUT")[0], ask("/in", "HEAD")[2].decode()],
              [line.split()[1] for line in open("/proc/net/tcp") if line.split()[3] == "0A" and line.split()[1].endswith(f":{{URL.port:04X}}")]])
finish()""")
        statuses, inner, wasm, others, bound = self.kept("seen")
        self.assertEqual(dict(zip(refused, statuses)), dict.fromkeys(refused, 404))
        self.assertEqual((inner, wasm, others), (["inner"] * 3, [200, "application/wasm", "4000000", True], [403, 501, ""]))
        self.assertIn(f"0100007F:{urlsplit(self.browsers()[0]['words'][-1]).port:04X}", bound)
        self.assertNotIn("00000000", [address[:8] for address in bound])

    def test_a_page_gets_its_query_and_only_the_plans_variables(self):
        self.write("site/my page#1.html", 'keep("seen", [URL.query, variables]); finish()')
        self.open_pages({"name": "mine", "page": "{plan}/site/my page#1.html?mode={mode}", "env": {"A": 'é"\n</script>', "B": "own"}}, env={"B": "plan"})
        self.assertEqual(self.kept("seen"), ["mode=mine", {"CLRLENS_MODE": "mine", "A": 'é"\n</script>', "B": "own"}])

    def test_each_launch_has_a_fresh_profile_and_no_network(self):
        self.write("site/index.html", "finish()")
        self.open_pages(mode("page", page="site", browser=["chromium", "--js-flags=--no-liftoff"]), launches=2)
        first, second = self.browsers()
        self.assertNotEqual(first["profile"], second["profile"])
        self.assertLessEqual({"--js-flags=--no-liftoff", "--headless", "--disable-background-networking", "--disable-component-update",
                              "--disable-sync", "--disable-quic", "--no-first-run"}, set(first["words"]))
        self.assertEqual("--no-sandbox" in first["words"], os.geteuid() == 0)

    def test_the_browser_has_room_for_its_socket_under_any_tmpdir(self):
        (deep := self.folder / ("x" * 100)).mkdir()
        self.env["TMPDIR"] = str(deep)
        self.open_page('socket.socket(socket.AF_UNIX).bind(os.environ["TMPDIR"] + "/" + "x" * 45); finish()')
        self.assertEqual(self.printed()["outcome"], "ok")

    def test_only_root_goes_without_the_sandbox(self):
        def as_another_user():
            if os.geteuid() == 0:
                os.setuid(65534)
        self.write("site/index.html", "")
        self.write("bin/chromium", '#!/bin/sh\necho "$@" >words\n')
        copy = self.write("bin/clrlens", CLRLENS.read_bytes())
        plan = self.page_plan(mode("page", page="site"))
        subprocess.run(["chmod", "-R", "a+rwx", self.folder], check=True)
        subprocess.run([copy, "harness", plan, "-o", self.new_folder()], env={**ENVIRONMENT, **self.env}, capture_output=True, preexec_fn=as_another_user)
        words = (self.folder / "words").read_text().split()
        self.assertEqual(("--headless" in words, "--no-sandbox" in words), (True, False))

    def test_mistakes_in_the_plan(self):
        for keys, words in [({"page": "site", "command": ["sh"]}, "keep one"), ({"page": ""}, "empty"), ({"page": "{build}"}, '"build"'),
                            ({"page": "site", "trace": "file"}, '"listen"'), ({"page": "site", "listen": "tcp://127.0.0.1:0"}, "ws://"),
                            ({"page": "site", "browser": []}, "chromium")]:
            self.assertRefused(run("harness", self.page_plan(mode("page", **keys)), "-o", self.new_folder()), "mode page", words)


class Console(PageTest):
    def test_the_lines_come_as_the_page_printed_them(self):
        results = ['a "quoted" [word]', 'x", source: y (1)', "é \\n \t", "Uncaught at the start", "ends in (3)"]
        document = self.open_page(f"""
for result in {results}:
    log("clrlens result " + result)
log("two\\r\\nclrlens result lines (2)\\r\\nclrlens result last")
print('clrlens result not from the console', file=sys.stderr)
print('clrlens result nor this', flush=True)
print('[1231/085500.1:INFO:CONSOLE(3)] "clrlens result older", source:  (3)', file=sys.stderr)
finish()""")
        self.assertEqual(self.printed()["results"], [*results, "lines (2)", "last", "older", "42"])
        self.assertEqual(rows(document)["page"]["time_ns"], 500)

    def test_a_traced_page_stays_open_until_its_trace_has_ended(self):
        self.write("page.trace", desktop())
        self.write("site/index.html", TRACED)
        document = self.open_pages(mode("r2r", page="site"), trace="variables", hot_path=["Json.Hot"], launches=3)
        self.assertEqual([verdict["status"] for verdict in document["verdicts"]], ["pass"] * 3, document["verdicts"])
        self.assertEqual((self.results / "1-r2r.nettrace").read_bytes(), desktop())

    def test_a_page_without_a_runtime_is_not_waited_for(self):
        self.write("site/index.html", "finish()")
        self.assertIn("no runtime connected", rows(self.open_pages(mode("r2r", page="site"), trace="listen"))["r2r"]["reason"])


class Endings(PageTest):
    def test_each_failure_is_named(self):
        self.write("outside.html", "finish()")
        self.write("site/throws.html", 'ask("/favicon.ico"); ask("/main.js"); log("Uncaught Error: no luck\\n    at main")')
        self.write("site/dies.html", 'print("out of memory", file=sys.stderr, flush=True); os._exit(5)')
        self.write("site/quits.html", 'log("clrlens result 42\\nclrlens iteration 5"); os._exit(0)')
        self.write("site/lacks.html", 'log("clrlens unavailable no WebGPU")')
        (self.folder / "site/link.html").symlink_to("../outside.html")
        cases = {"throws": ["did not catch", "/main.js", "Uncaught Error: no luck"], "dies": ["code 5", "out of memory"], "quits": ["lost its browser"],
                 "lacks": ["no WebGPU"], "link": ["no page", "link.html"], "absent": ["no page", "absent.html"]}
        document = self.open_pages(*(mode(name, page=f"site/{name}.html") for name in cases), mode("empty", page="site"),
                                   mode("other", page="site/dies.html", browser=["no-such-browser"]))
        self.assertEqual(column(document, "state"), ["unchecked"] + ["failed"] * 3 + ["unavailable"] + ["failed"] * 4)
        cases |= {"empty": ["site/index.html"], "other": ["no-such-browser", "install Chromium"]}
        for warning, words in zip([one["text"] for one in document["warnings"] if one["id"] != "harness.no-hot-path"], cases.values(), strict=True):
            for word in words:
                self.assertIn(word, warning)

    def test_a_page_that_never_ends(self):
        self.write("site/index.html", "")
        document = self.open_pages(mode("page", page="site"), timeout="1s")
        self.assertIn('"clrlens done"', rows(document)["page"]["reason"])

    def test_no_signal_leaves_anything_behind(self):
        self.write("site/index.html", 'signal = __import__("signal"); signal.signal(signal.SIGTERM, signal.SIG_IGN); keep("open", URL.port)')
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            (self.folder / "open.json").unlink(missing_ok=True)
            with subprocess.Popen([CLRLENS, "harness", self.page_plan(mode("page", page="site"), trace="listen"), "-o", self.new_folder()],
                                  env={**ENVIRONMENT, **self.env}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                  preexec_fn=lambda: [signal.signal(one, signal.SIG_DFL) for one in (signal.SIGINT, signal.SIGHUP)]) as process:
                wait_until((self.folder / "open.json").exists)
                self.assertFalse(self.nothing_is_left())
                ours = [int(path.parent.name) for path in Path("/proc").glob("[0-9]*/stat") if parent_of(path) == process.pid]
                self.assertGreaterEqual(len(ours), 3)  # the browser, its server and the listener
                process.send_signal(number)
            wait_until(lambda: self.nothing_is_left() and all(map(is_gone, ours)))


def parent_of(stat):
    try:
        return int(stat.read_text(errors="replace").rpartition(") ")[2].split()[1])
    except (OSError, IndexError):
        return None
