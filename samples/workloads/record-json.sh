#!/bin/sh
# Records the JsonOrders workload twice into the given folder. Needs the .NET 10 SDK.
set -eu
out=${1:?usage: record-json.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$here/JsonOrders" "$work/src"
dotnet build "$work/src" -c Release -o "$work/app" --disable-build-servers -v quiet -nologo

record() {
    name=$1
    shift
    env "$@" DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$work/$name.nettrace" \
        DOTNET_EventPipeConfig='Microsoft-Windows-DotNETRuntime:0x3000020018:5,Microsoft-DotNETCore-SampleProfiler:0:5,JsonOrders:0xFFFFFFFF:5' \
        dotnet "$work/app/JsonOrders.dll" 3
    gzip -9n <"$work/$name.nettrace" >"$out/$name.tmp"
    mv "$out/$name.tmp" "$out/$name.nettrace.gz"
}

mkdir -p "$out"
record json-default
record json-nor2r DOTNET_ReadyToRun=0
