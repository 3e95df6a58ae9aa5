"""Builds and traces .NET programs, away from the source folders."""
import os
import shutil
import subprocess
from pathlib import Path

from tests.support.cli import BUILD, ROOT

COVERAGE_KEYWORDS = "Microsoft-Windows-DotNETRuntime:0x3000028019:5"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler:0:5"


def build(project: str) -> Path:
    """The program's .dll. `project` is its folder, from the root."""
    source = ROOT / project
    folder = BUILD / "dotnet" / source.name
    program = folder / "out" / f"{source.name}.dll"
    newest = max(path.stat().st_mtime for path in source.iterdir())
    if not program.exists() or program.stat().st_mtime < newest:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source, folder / "source")
        done = subprocess.run(["dotnet", "build", folder / "source", "-c", "Release", "-o",
                               program.parent, "--disable-build-servers", "-v", "quiet"],
                              capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return program


def record(program: Path, trace: Path, *arguments: object, providers: str = "",
           **settings: str) -> Path:
    config = ",".join(filter(None, [COVERAGE_KEYWORDS, SAMPLER, providers]))
    subprocess.run(["dotnet", program, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, "DOTNET_EnableEventPipe": "1",
                        "DOTNET_EventPipeOutputPath": str(trace), "DOTNET_EventPipeConfig": config,
                        "DOTNET_EventPipeOutputStreaming": "1", **settings})
    return trace
