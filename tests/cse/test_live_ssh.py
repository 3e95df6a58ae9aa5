"""A search through a real sshd, which the test starts on loopback with keys of its own."""
import getpass
import os
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from tests.support.cli import report
from tests.cse.support import SearchTest, by_mask, has_ended, independent, wait_until

SSHD = shutil.which("sshd", path=os.environ.get("PATH", "") + ":/usr/sbin")


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@unittest.skipUnless(SSHD and shutil.which("ssh"), "needs OpenSSH's server and client")
class OverSsh(SearchTest):
    def start_server(self):
        """The prefix that reaches it."""
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / name], check=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # as root, it drops its privileges into this
        config = self.write("sshd_config", "\n".join([
            f"ListenAddress 127.0.0.1:{port}", f"HostKey {self.folder}/host", "PidFile none",
            f"AuthorizedKeysFile {self.folder}/user.pub", "AuthenticationMethods publickey",
            "StrictModes no", "UsePAM no", "DisableForwarding yes", "PermitUserRC no",
            f"SetEnv HOME={self.folder}"]))
        log = self.folder / "sshd.log"
        server = subprocess.Popen([SSHD, "-D", "-f", config, "-E", log])
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        wait_until(lambda: server.poll() is not None or (log.exists() and "listening" in log.read_text()), "sshd")
        self.assertIsNone(server.poll(), log.read_text())
        known = self.write("known_hosts", f"[127.0.0.1]:{port} " + (self.folder / "host.pub").read_text())
        return ["ssh", "-F", "none", "-p", str(port), "-i", str(self.folder / "user"), "-oBatchMode=yes",
                "-oIdentitiesOnly=yes", "-oIdentityAgent=none", f"-oUserKnownHostsFile={known}",
                "-oKexAlgorithms=curve25519-sha256", f"{getpass.getuser()}@127.0.0.1"]

    def test_two_at_a_time_and_a_connection_that_drops(self):
        self.prepare(independent([0.5, 1.25], default=3), env={"NOTE": "it's $(not) for a `shell`"},
                     runners=[{"name": "lab", "prefix": self.start_server(), "slots": 2}])
        holds = [self.hold(1), self.hold(2)]
        runner = self.start()
        wait_until(lambda: {1, 2} <= set(self.timings()), "two timings at once")
        launch = self.held()
        for courier in children(runner.pid):
            for ssh in children(courier):
                os.kill(ssh, signal.SIGKILL)
        wait_until(lambda: has_ended(launch), "the far side give up")
        for hold in holds:
            hold.unlink()
        self.assertEqual(runner.wait(), 0)
        found = report("cse", self.out, "--require-win")
        self.assertEqual({mask: round(row["ratio"], 6) for mask, row in by_mask(found).items()},
                         {3: 1, 0: 1.6, 1: 0.8, 2: 2})
        self.assertEqual((found["status"], self.timings()[0], self.timings()[2]), ("pass", 1, 2))
        self.assertEqual({how for _, _, how in self.launches() + self.launches("compile")}, {"ssh"})
