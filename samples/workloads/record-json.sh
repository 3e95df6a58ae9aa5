#!/bin/sh
# Records the JsonOrders workload with `collect`, and twice with the runtime's own sampler. Needs the
# .NET 10 SDK, a built clrlens, and an otherwise idle machine. Names after the folder choose recordings.
set -eu
out=${1:?usage: record-json.sh OUTPUT-FOLDER [NAME...]}
shift
here=$(dirname "$0")

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$here/JsonOrders" "$work/src"
dotnet build "$work/src" -c Release -o "$work/app" --disable-build-servers -v quiet -nologo

with_runtime_sampler() {
    env "$@" DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$work/trace.nettrace" \
        DOTNET_EventPipeConfig='Microsoft-Windows-DotNETRuntime:0x3000020018:5,Microsoft-DotNETCore-SampleProfiler:0:5,JsonOrders:0xFFFFFFFF:5' \
        dotnet "$work/app/JsonOrders.dll" 3
}

mkdir -p "$out"
[ $# -gt 0 ] || set -- json-cpu json-default json-nor2r
for name; do
    case $name in
    json-cpu)
        CLRLENS_SOCKET_DIR="$work" "$here/../../build/clrlens" collect --profile default \
            --providers JsonOrders -o "$work/trace.nettrace" -- dotnet "$work/app/JsonOrders.dll" 3
        ;;
    json-default) with_runtime_sampler ;;
    json-nor2r) with_runtime_sampler DOTNET_ReadyToRun=0 ;;
    esac
    gzip -9n <"$work/trace.nettrace" >"$out/$name.tmp"
    mv "$out/$name.tmp" "$out/$name.nettrace.gz"
done
