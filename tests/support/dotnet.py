"""Builds and traces .NET programs, away from the source folders."""
import fcntl
import functools
import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path
from typing import Callable

from tests.support.cli import BUILD, ROOT

COVERAGE_KEYWORDS = "Microsoft-Windows-DotNETRuntime:0x3000028019:5"
TOOLS_VERSION = "10.0.750501"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler:0:5"


def one_at_a_time(make: Callable) -> Callable:
    """Test files run side by side, and several may need the same program."""
    @functools.wraps(make)
    def locked(name: str, *arguments: object, **options: object) -> object:
        (BUILD / "dotnet").mkdir(parents=True, exist_ok=True)
        with open(BUILD / "dotnet" / f"{Path(name).name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return make(name, *arguments, **options)
    return locked


@one_at_a_time
def build(project: str, verb: str = "build") -> Path:
    """The program's .dll. `project` is its folder, from the root."""
    source = ROOT / project
    folder = BUILD / "dotnet" / source.name
    program = folder / "out" / f"{source.name}.dll"
    newest = max(path.stat().st_mtime for path in source.iterdir())
    if not program.exists() or program.stat().st_mtime < newest:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source, folder / "source")
        done = subprocess.run(["dotnet", verb, folder / "source", "-c", "Release", "-o",
                               program.parent, "--disable-build-servers", "-v", "quiet"],
                              capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return program


@one_at_a_time
def build_native(project: str, how: str = "PublishAot") -> Path:
    """The program as NativeAOT compiles it, with its .dbg file beside it; or with PublishSingleFile."""
    source = ROOT / project
    folder = BUILD / "dotnet" / f"{source.name}-{how}"
    program = folder / "out" / source.name
    if not program.exists() or program.stat().st_mtime < max(path.stat().st_mtime for path in source.iterdir()):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source, folder / "source")
        done = subprocess.run(["dotnet", "publish", folder / "source", "-c", "Release", "-o", program.parent,
                               f"-p:{how}=true", "--self-contained", "--disable-build-servers", "-v", "quiet"],
                              capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return program


def crossgen2(program: Path, *arguments: object) -> str:
    """Runs the compiler that publishing the program restored, on the installed framework."""
    assets = json.loads((program.parent.parent / "source/obj/project.assets.json").read_text())
    runtimes = subprocess.run(["dotnet", "--list-runtimes"], capture_output=True, text=True).stdout
    version, root = re.findall(r"NETCore.App (10\S+) \[(.*)\]", runtimes)[-1]
    compiler = max(Path(assets["project"]["restore"]["packagesPath"]).glob(
        "microsoft.netcore.app.crossgen2.*/10.*/tools/crossgen2"))
    done = subprocess.run([compiler, "-O", "-r", f"{root}/{version}/*.dll", *map(str, arguments)],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@one_at_a_time
def tool(name: str) -> Path:
    """One of Microsoft's diagnostic tools, such as dotnet-trace."""
    path = BUILD / "dotnet/tools" / name
    if not path.exists():
        subprocess.run(["dotnet", "tool", "install", name, "--version", TOOLS_VERSION, "--tool-path", path.parent],
                       check=True, stdout=subprocess.DEVNULL)
    return path


@one_at_a_time
def build_for_net11(project: str) -> tuple[Path, Path]:
    """A `dotnet` that runs .NET 11, and the program's .dll with runtime-async methods.

    The .NET 10 SDK cannot target it, so the project only names the packs that are used here.
    """
    source = ROOT / project
    folder = BUILD / "dotnet" / source.name
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder / "source")

    def sdk(*arguments: object) -> str:
        done = subprocess.run(["dotnet", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    target = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
    sdk("restore", folder / "source", f"-p:PackFor={target}", "--disable-build-servers")
    assets = json.loads((folder / "source/obj/project.assets.json").read_text())
    packages = Path(assets["project"]["restore"]["packagesPath"])
    pack = packages / f"microsoft.netcore.app.runtime.{target}/11.0.0/runtimes/{target}"
    compiler = packages / "microsoft.net.compilers.toolset/5.12.0/tasks/netcore/bincore/csc.dll"

    framework, resolver = folder / "shared/Microsoft.NETCore.App/11.0.0", folder / "host/fxr/11.0.0"
    shutil.copytree(pack / "lib/net11.0", framework)
    references = [f"-r:{path}" for path in framework.glob("*.dll")]
    shutil.copytree(pack / "native", framework, dirs_exist_ok=True)
    resolver.mkdir(parents=True)
    shutil.copy(pack / "native/libhostfxr.so", resolver)
    host = Path(shutil.copy(shutil.which("dotnet"), folder))

    program = folder / "out" / f"{source.name}.dll"
    program.parent.mkdir()
    sdk(compiler, "-optimize", "-features:runtime-async=on", f"-out:{program}", *references,
        *source.glob("*.cs"))
    program.with_suffix(".runtimeconfig.json").write_text(json.dumps(
        {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "11.0.0"}}}))
    return host, program


def record(program: Path, trace: Path, *arguments: object, providers: str = "",
           **settings: str) -> Path:
    config = ",".join(filter(None, [COVERAGE_KEYWORDS, SAMPLER, providers]))
    subprocess.run(["dotnet", program, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, "DOTNET_EnableEventPipe": "1",
                        "DOTNET_EventPipeOutputPath": str(trace), "DOTNET_EventPipeConfig": config,
                        "DOTNET_EventPipeOutputStreaming": "1", **settings})
    return trace
