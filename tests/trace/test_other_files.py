"""Files that people bring and no loader reads get their name and a next step."""
from tests.support.cli import FileTest, run

ELF = b"\x7fELF\2\1\1" + bytes(9)


class Named(FileTest):
    def test_each_kind(self):
        for content, *words in (
                (b"MDMP\x93\xa7" + bytes(40), "memory dump", "dotnet-dump"), (ELF + b"\4\0" + bytes(40), "memory dump"),
                (ELF + b"\3\0" + bytes(40), "program or library"), (b"Microsoft MSFZ Container\r\n\x1aALD\0\0", "MSFZ", "pdbconv"),
                ("<!DOCTYPE html>\n<html><pre>BenchmarkDotNet v0.15.8</pre><th>Mean</th>", "HTML report", "CSV or JSON"),
                ("\n<!doctype html><title>Sign in</title>", "HTML page", "raw file"), ('<?xml version="1.0"?><svg>', "flame graph"),
                (b"\x57\x1d\xd1\x75" + bytes(40), "LTTng"), ("0x7F1E1E420000 2e void [App] A::B()[QuickJitted]\n", "perf map", "perf.data"),
                (b"DTiJ\1\0\0\0" + bytes(40), "jitdump"), ("A_B_m12\tSystem.Void A::B()\tGame\n", "IL2CPP", "PDB"),
                ('{"a/Game.cpp": {"A.cs": {"5": 2}}}', "IL2CPP", "PDB"), ("Top 5 Functions (Exclusive)\n", "dotnet-trace report")):
            with self.subTest(words[0]):
                self.assertRefused(run("info", self.write("file", content)), *words)

    def test_a_folder_with_nothing_to_read_names_what_it_holds(self):
        self.write("a.log", "Starting\n")
        self.write("b/libcoreclr.so", ELF + b"\3\0" + bytes(40))
        self.write("c/metadata", "/* CTF 1.8 */\n")
        self.assertRefused(run("info", self.folder), "metadata", "LTTng", "clrlens collect")
