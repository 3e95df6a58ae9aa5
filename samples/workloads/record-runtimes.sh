#!/bin/sh
# Records WasmShares into the given folder on Mono for browsers, interpreted and AOT, for which
# Browser/build.sh says what is needed. With `net11`, it asks .NET 11 for its interpreter instead.
set -eu
out=${1:?usage: record-runtimes.sh OUTPUT-FOLDER [net11]}
here=$(dirname "$0")
runtime=Microsoft-Windows-DotNETRuntime:0x3000020018
others=Microsoft-DotNETCore-SampleProfiler:0:5,WasmShares:0xFFFFFFFF:5

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
export NUGET_PACKAGES="${NUGET_PACKAGES:-$HOME/.nuget/packages}"

keep() {
    gzip -9n <"$work/$1.nettrace" >"$out/$1.tmp"
    mv "$out/$1.tmp" "$out/$1.nettrace.gz"
}

# NAME, whether it is AOT, and the level of the runtime's events, which crashes AOT code at 5.
record_browser() {
    "$here/Browser/build.sh" WasmShares "$work/$1" -p:RunAOTCompilation="$2" \
        -p:WasmPerformanceInstrumentation=all
    CLRLENS_TRACE=$work/$1.nettrace CLRLENS_PROVIDERS=$runtime:$3,$others \
        "$EMSCRIPTEN_PREFIX/bin/node" "$work/$1/drive.mjs"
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
    DOTNET_ROOT=$work/dotnet DOTNET_ROLL_FORWARD=LatestMajor DOTNET_InterpMode=3 \
        DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath=$work/net11.nettrace \
        DOTNET_EventPipeConfig=$runtime:5,$others "$work/app/WasmShares"
    keep net11
}

mkdir -p "$out"
if [ "${2:-}" = net11 ]; then
    record_net11
else
    record_browser interpreted false 5
    record_browser aot true 4
fi
