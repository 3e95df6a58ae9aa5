#!/bin/sh
# Builds one of the workloads for Mono in a browser. OUTPUT-FOLDER is then a page for
# `clrlens harness`, and `node OUTPUT-FOLDER/drive.mjs` runs it under Node 22 or later.
# Needs the .NET 10 SDK and Emscripten 3.1.58, which takes some minutes to fill its cache on
# first use:
#   micromamba create -p "$EMSCRIPTEN_PREFIX" -c conda-forge emscripten=3.1.58
set -eu
usage='usage: build.sh WORKLOAD OUTPUT-FOLDER [-p:RunAOTCompilation=true] [-p:NAME=VALUE...]'
name=${1:?$usage}
out=${2:?$usage}
shift 2
emscripten=$(cd "${EMSCRIPTEN_PREFIX:?set it to the folder that holds Emscripten}" && pwd)
here=$(dirname "$0")

work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
export NUGET_PACKAGES="${NUGET_PACKAGES:-$HOME/.nuget/packages}" MSBuildEnableWorkloadResolver=false
cp "$here/../$name/Program.cs" "$here/drive.mjs" "$work"
cp "$here/Browser.csproj" "$work/$name.csproj"
# The first command fetches the targets that the second imports.
dotnet restore "$work" --disable-build-servers -v quiet
dotnet publish "$work" -c Release -p:Emscripten="$emscripten" "$@" \
    --disable-build-servers -v quiet -nologo

mkdir -p "$out"
cp -R "$work/bin/Release/net10.0/browser-wasm/AppBundle/." "$here/index.html" "$out"
# The runtime's JavaScript expects two names from Emscripten 3.1.56.
sed -i 's/_scriptDir = /_scriptName = /; s/^var readyPromise = /&Module.ready = /' \
    "$out/_framework/dotnet.native.js"
