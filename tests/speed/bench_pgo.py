"""Times clrlens on the profiles that ship in two .NET runtime packs, and prints Markdown."""
import subprocess
from pathlib import Path

from tests.speed.bench_nettrace import FOLDER, measure
from tests.support.cli import CLRLENS, report

PACK = "Microsoft.NETCore.App.Runtime.linux-x64"
OLD, NEW = "9.0.4", "10.0.0"
PROFILE = "tools/StandardOptimizationData.mibc"


def restore_packs() -> Path:
    """The folder that holds each version."""
    folder = FOLDER / "packs"
    packs = folder / "packages" / PACK.lower()
    if not all((packs / version / PROFILE).exists() for version in (OLD, NEW)):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "packs.csproj").write_text(
            '<Project Sdk="Microsoft.NET.Sdk">'
            "<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>"
            f'<ItemGroup><PackageDownload Include="{PACK}" Version="[{OLD}];[{NEW}]" /></ItemGroup>'
            "</Project>")
        subprocess.run(["dotnet", "restore", "--packages", "packages"], cwd=folder, check=True,
                       stdout=subprocess.DEVNULL)
    return packs


def main() -> None:
    packs = restore_packs()
    old, new = packs / OLD / PROFILE, packs / NEW / PROFILE
    compare = ("pgo", new, "--base", old)
    audit = ("pgo", old, "--assemblies", packs / NEW)
    diff, fit = report(*compare, "--top", 1)["summary"], report(*audit, "--top", 1)["summary"]
    print("| Task | Seconds | MiB | Result |\n|---|--:|--:|---|")
    for task, command, result in [
        (f"Compare {NEW} with {OLD}", (CLRLENS, *compare),
         f"{diff['methods']:,} and {diff['base_methods']:,} methods, {diff['similarity']:.1%} similar"),
        (f"Audit {OLD} against the framework of {NEW}", (CLRLENS, *audit),
         f"{fit['stale_methods']:,} stale, {fit['missing_methods']:,} missing"),
        ("sha256sum of both profiles, for scale", ("sha256sum", old, new), ""),
    ]:
        seconds, mebibytes = measure(command, 5)
        print(f"| {task} | {seconds:.2f} | {mebibytes:.0f} | {result} |")


if __name__ == "__main__":
    main()
