#!/bin/sh
# Records WasmShares into the given folder: on Mono for browsers, interpreted and AOT, and on
# .NET 11 without tiering. Needs the .NET 10 SDK, and Emscripten 3.1.58 with Node 22 or later:
#   micromamba create -p EMSCRIPTEN-FOLDER -c conda-forge emscripten=3.1.58
set -eu
usage='usage: record-runtimes.sh OUTPUT-FOLDER EMSCRIPTEN-FOLDER'
out=${1:?$usage}
emscripten=$(cd "${2:?$usage}" && pwd)
here=$(dirname "$0")
providers=Microsoft-Windows-DotNETRuntime:0x3000020018:5,Microsoft-DotNETCore-SampleProfiler:0:5,WasmShares:0xFFFFFFFF:5

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
export NUGET_PACKAGES="${NUGET_PACKAGES:-$work/packages}" MSBuildEnableWorkloadResolver=false

keep() {
    gzip -9n <"$work/$1.nettrace" >"$out/$1.tmp"
    mv "$out/$1.tmp" "$out/$1.nettrace.gz"
}

record_browser() {
    cp -R "$here/WasmShares" "$work/$1"
    dotnet restore "$work/$1" -r browser-wasm -p:RuntimeIdentifier=browser-wasm -v quiet
    dotnet publish "$work/$1" -c Release -r browser-wasm -p:Emscripten="$emscripten" \
        -p:RunAOTCompilation="$2" --disable-build-servers -v quiet -nologo
    bundle=$work/$1/bin/Release/net10.0/browser-wasm/AppBundle
    # The runtime's JavaScript expects two names from Emscripten 3.1.56.
    sed -i 's/_scriptDir = /_scriptName = /; s/^var readyPromise = /&Module.ready = /' \
        "$bundle/_framework/dotnet.native.js"
    "$emscripten/bin/node" "$bundle/record.mjs" "$work/$1.nettrace" "$providers"
    keep "$1"
}

# The SDK cannot target .NET 11, so the program is laid out with that runtime's pack by hand.
record_net11() {
    cp -R "$here/WasmShares" "$work/net11"
    dotnet build "$work/net11" -c Release -o "$work/app" -p:FetchNet11=true \
        --disable-build-servers -v quiet -nologo
    pack=$NUGET_PACKAGES/microsoft.netcore.app.runtime.linux-x64/11.0.0/runtimes/linux-x64
    framework=$work/dotnet/shared/Microsoft.NETCore.App/11.0.0
    mkdir -p "$framework" "$work/dotnet/host/fxr/11.0.0"
    cp "$pack"/native/* "$pack"/lib/net11.0/* "$framework"
    cp "$pack/native/libhostfxr.so" "$work/dotnet/host/fxr/11.0.0"
    DOTNET_ROOT=$work/dotnet DOTNET_ROLL_FORWARD=LatestMajor DOTNET_TieredCompilation=0 \
        DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath=$work/net11-untiered.nettrace \
        DOTNET_EventPipeConfig=$providers "$work/app/WasmShares"
    keep net11-untiered
}

mkdir -p "$out"
record_browser wasm-interpreted false
record_browser wasm-aot true
record_net11
