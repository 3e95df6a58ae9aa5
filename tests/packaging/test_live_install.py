"""Each way to install gives a program that works away from the checkout."""
import json
import os
import shlex
import shutil
import subprocess
import unittest

from tests.support import dotnet
from tests.support.cli import BUILD, ENVIRONMENT, ROOT, needs_dotnet
from tests.support.screen import ScreenTest

STACKS = "main;parse 3\nmain;write 1\n"


def make(*arguments):
    environment = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("MAKE")}
    return subprocess.run(["make", "-s", f"BUILD={BUILD.relative_to(ROOT)}", *arguments], cwd=ROOT, check=True,
                          env=environment, capture_output=True, text=True).stdout.strip()


class Installed(ScreenTest):
    def assertWorks(self, *command):
        done = subprocess.run([*command, "cost", "-", "--format", "csv"], input=STACKS, cwd="/",
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"(?m)^parse,,3,3,0\.75,")

    def assertFindsItsShim(self, program):
        """Only the shim can make the stock JIT drop its CSEs, which makes other code."""
        kernels = str(dotnet.build("samples/workloads/CseKernels"))
        plan = {"experiment_plan": 1, "vary": "shim", "launches": 1, "confirm_launches": 1, "budget": 2,
                "env": {"DOTNET_TieredCompilation": "0"},
                "benchmarks": [{"name": "Pair", "command": ["dotnet", kernels, "pair"], "method": "Kernels.Pair"}]}
        results = self.folder / "results"
        done = subprocess.run([program, "experiment", self.write("plan.json", json.dumps(plan)), "-o", results],
                              cwd="/", capture_output=True, text=True)
        self.assertEqual([(results / f"Pair/{name}.dasm").read_text().count("sqrtsd") for name in ("default", "00000000")],
                         [1, 2], done.stderr)

    @needs_dotnet
    def test_an_install_finds_its_shim(self):
        self.assertFindsItsShim(self.installed() / "bin/clrlens")

    @needs_dotnet
    def test_the_portable_tarball_finds_its_shim(self):
        subprocess.run(["tar", "-C", self.folder, "--strip-components=1", "-xf", ROOT / make("portable")], check=True)
        self.assertFindsItsShim(self.folder / "bin/clrlens")

    def installed(self):
        prefix = self.folder / "a prefix"
        make("install", f"PREFIX={prefix}")
        return prefix

    def test_install_and_uninstall(self):
        prefix = self.installed()
        self.assertWorks(prefix / "bin/clrlens")
        for path in "man/man1/clrlens.1", "man/man5/clrlens-formats.5", "doc/clrlens/docs/bench.md":
            self.assertTrue((prefix / "share" / path).is_file(), path)
        make("uninstall", f"PREFIX={prefix}")
        self.assertEqual([path for path in prefix.rglob("*") if path.is_file()], [])

    def check_completion(self, shell, setup):
        prefix = self.installed()
        self.write("stacks.folded", STACKS)
        screen = self.shell(f"cd {self.folder} && PATH={shlex.quote(str(prefix))}/bin:$PATH {shell}")
        screen.type(setup.format(shlex.quote(str(prefix))) + "; echo $((6*7))\n").wait_for("\n42")
        for typed, whole in [("cove", "coverage"), ("coverage --require-r", "coverage --require-r2r"),
                             ("cost --format sp", "cost --format speedscope"),
                             ("cost --format=js", "cost --format=json"), ("cost stac", "cost stacks.folded"),
                             ("collect --dur", "collect --duration"), ("stac", "stacks.folded")]:
            screen.press("C-u").type(f"clrlens {typed}\t").wait_for(f"clrlens {whole}")

    def test_bash_completes(self):
        self.check_completion("bash --norc", ". {}/share/bash-completion/completions/clrlens")

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh_completes(self):
        self.check_completion("zsh -f", "fpath+=({}/share/zsh/site-functions); autoload compinit; compinit -Du")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs Debian's packaging tools")
    def test_the_debian_package(self):
        package = ROOT / make("deb")
        depends = subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
        for library in "libncursesw", "libarchive", "libcjson", "libc6":
            self.assertIn(library, depends)
        subprocess.run(["dpkg-deb", "-x", package, self.folder], check=True)
        self.assertWorks(self.folder / "usr/bin/clrlens")
        self.assertTrue((self.folder / "usr/lib/clrlens/libclrlens-jit.so").is_file())
        for path in "man/man1/clrlens.1.gz", "zsh/vendor-completions/_clrlens", "doc/clrlens/copyright":
            self.assertTrue((self.folder / "usr/share" / path).is_file(), path)

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("busybox"), "needs root and a static busybox")
    def test_the_portable_tarball_needs_no_library_and_no_terminfo(self):
        tarball = ROOT / make("portable")
        root = self.folder / "root"
        (root / "bin").mkdir(parents=True)
        (root / "a b").mkdir()
        shutil.copy(shutil.which("busybox"), root / "bin")
        for tool in "sh", "readlink", "dirname":
            (root / "bin" / tool).symlink_to("busybox")
        subprocess.run(["tar", "-C", root / "a b", "--strip-components=1", "-xf", tarball], check=True)
        (root / "bin/clrlens").symlink_to("/a b/bin/clrlens")
        (root / "stacks").write_text(STACKS, encoding="utf-16")
        command = ["chroot", "--userspec=65534:65534", str(root), "/bin/clrlens"]
        self.assertWorks(*command)
        self.shell(shlex.join([*command, "/stacks"]) + "; sleep 9").wait_for("q quit")
