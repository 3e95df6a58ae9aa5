#!/bin/sh
# Records the counters and two heap dumps of the Sessions workload. Needs the .NET 10 SDK.
set -eu
out=${1:?usage: record-runtime.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$here/Sessions" "$work/src"
dotnet build "$work/src" -c Release -o "$work/app" --disable-build-servers -v quiet -nologo

# A comma would end the provider, so a line break parts the two meters.
providers='Microsoft-Windows-DotNETRuntime:0x1180001:5,System.Runtime:0:4:EventCounterIntervalSec=1,Shop-Counters:0:4:EventCounterIntervalSec=1,System.Diagnostics.Metrics:2:4:SessionId=sample;RefreshInterval=1;MaxTimeSeries=1000;MaxHistograms=10;Metrics=Shop
System.Runtime'

DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$work/sessions.nettrace" \
    DOTNET_EventPipeConfig="$providers" dotnet "$work/app/Sessions.dll" 100 60
mkdir -p "$out"
gzip -9n <"$work/sessions.nettrace" >"$out/sessions.tmp"
mv "$out/sessions.tmp" "$out/sessions.nettrace.gz"
