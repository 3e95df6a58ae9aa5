"""Opens and repacks bundles with lz4, tarfile and hashlib."""
import hashlib
import io
import json
import subprocess
import tarfile

from tests.support.cli import report
from tests.study.support import StudyTest

TOP = "clrlens-bundle/"


def lz4(content, *options):
    return subprocess.run(["lz4", "-c", *options], input=content, capture_output=True, check=True).stdout


def members_of(path):
    with tarfile.open(fileobj=io.BytesIO(lz4(path.read_bytes(), "-d"))) as tar:
        return {entry.name.removeprefix(TOP): tar.extractfile(entry).read() for entry in tar}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class BundleTest(StudyTest):
    def seal(self, study=None, name="out/a.bundle", **options):
        (self.folder / "out").mkdir(exist_ok=True)
        summary = report("bundle", study or self.study(), "-o", self.folder / name, **options)["summary"]
        return self.folder / name, summary["digest"]

    def repack(self, members, links=()):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as tar:
            for name, content in members.items():
                entry = tarfile.TarInfo(TOP + name)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
            for name in links:
                entry = tarfile.TarInfo(TOP + name)
                entry.type, entry.linkname = tarfile.SYMTYPE, "verdicts.json"
                tar.addfile(entry)
        return self.write("repacked", lz4(packed.getvalue()))

    def reseal(self, members, edit=lambda manifest: None):
        """A bundle that agrees with itself, as another release could have written it."""
        manifest = json.loads(members["manifest.json"])
        for member in manifest["members"]:
            member["sha256"] = sha256(members[member["path"]])
        edit(manifest)
        text = json.dumps(manifest).encode()
        return self.repack({**members, "manifest.json": text, "manifest.sha256": f"{sha256(text)}  manifest.json\n".encode()})
