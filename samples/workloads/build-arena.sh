#!/bin/sh
# Builds Arena for Windows, and packs it with a constructed trace. It needs clang, lld and llvm.
# usage: build-arena.sh FOLDER
set -eu
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
python3 -B - "$folder" "$out/arena.zip" <<'PYTHON'
import sys
import zipfile
from pathlib import Path

from tests.support.player import GENERATED, Arena

arena = Arena(Path(sys.argv[1]))
with zipfile.ZipFile(sys.argv[2], "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("arena.etl", arena.workload_trace())
    for name in ("GameAssembly.dll", "GameAssembly.pdb"):
        archive.write(arena.folder / name, name)
    for name in (GENERATED, "il2cpp-codegen.h", "runtime.cpp", "MethodMap.tsv"):
        archive.write(arena.folder / name, f"il2cppOutput/{name}")
PYTHON
