#!/bin/sh
# Profiles the Checkout workload into the given folder, and keeps both editions of its assembly.
# Needs the .NET 10 SDK.
set -eu
out=${1:?usage: record-pgo.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT

keep() {
    mv "$1" "$out/$2.tmp"
    mv "$out/$2.tmp" "$out/$2"
}

build() {
    cp -R "$here/Checkout" "$work/src-$1"
    dotnet build "$work/src-$1" -c Release -o "$work/$1" -p:Edition="$2" \
        --disable-build-servers -v quiet -nologo
    mkdir -p "$out/$1"
    cp "$work/$1/Checkout.dll" "$work/copy"
    chmod 644 "$work/copy"
    keep "$work/copy" "$1/Checkout.dll"
}

# Every jitted method is counted from its first call to the exit.
record() {
    name=$1
    shift
    DOTNET_WritePGOData=1 DOTNET_PGODataPath="$work/$name.txt" \
        DOTNET_TieredPGO_InstrumentOnlyHotCode=0 DOTNET_TC_CallCounting=0 \
        DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$work/$name.nettrace" \
        DOTNET_EventPipeConfig='Microsoft-Windows-DotNETRuntime:0x14001080018:5,Microsoft-DotNETCore-SampleProfiler:0:5' \
        dotnet "$work/profiled/Checkout.dll" "$@" >/dev/null
    gzip -9n "$work/$name.txt" "$work/$name.nettrace"
    keep "$work/$name.txt.gz" "$name.txt.gz"
}

build profiled FIRST
build next NEXT
record checkout-week week 900000 1
record checkout-week-again week 4000 2
record checkout-sale sale 900000 3
keep "$work/checkout-sale.nettrace.gz" checkout-sale.nettrace.gz
