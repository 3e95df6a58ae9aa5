#!/bin/sh
# Publishes the Precompiled workload as R2R code, alone and as a composite image, and traces it.
# Needs the .NET 10 SDK.
set -eu
out=${1:?usage: record-r2r.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$here/Precompiled" "$work/source"

sdk() {
    dotnet "$@" -c Release --disable-build-servers -v quiet -nologo
}

keep() {
    mkdir -p "$out/$1"
    folder=$1
    shift
    install -m 644 "$@" "$out/$folder"
}

sdk publish "$work/source" -o "$work/published"
sdk publish "$work/source" -o "$work/composite" -p:PublishReadyToRunComposite=true
# A library that changed after the program was compiled makes the runtime reject a method.
sdk build "$work/source/Parts" -o "$work/wider" -p:Edition=WIDER
cp "$work/wider/Parts.dll" "$work/published"

DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$work/precompiled.nettrace" \
    DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x3000000018:5 \
    dotnet "$work/published/Precompiled.dll" >/dev/null
gzip -9n "$work/precompiled.nettrace"

keep . "$work/precompiled.nettrace.gz"
keep published "$work/published/Precompiled.dll" "$work/published/Parts.dll"
keep composite "$work/composite/Precompiled.dll" "$work/composite/Precompiled.r2r.dll"
