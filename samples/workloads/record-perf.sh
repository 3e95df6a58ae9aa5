#!/bin/sh
# Records the JsonOrders workload with Linux perf into the given folder.
# Needs the .NET 10 SDK, perf, and the right to use it (root, or kernel.perf_event_paranoid <= 2).
set -eu
out=${1:?usage: record-perf.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# The text holds the path of every image, so the program runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$here/JsonOrders" "$work/src"
dotnet build "$work/src" -c Release -o "$work/app" --disable-build-servers -v quiet -nologo

# perf finds jitted code in the runtime's map only while write-xor-execute is off.
DOTNET_PerfMapEnabled=3 DOTNET_EnableWriteXorExecute=0 \
    perf record -q -N -e cpu-clock:u -F 299 -g -o "$work/perf.data" dotnet "$work/app/JsonOrders.dll" 3
pid=$(perf script -i "$work/perf.data" -F pid | awk 'NR == 1 { print $1 }')

# Each image keeps its file name and loses its folder.
mkdir -p "$out"
perf script -i "$work/perf.data" -F +pid >"$work/script.txt"
rm -f "/tmp/perf-$pid.map" "/tmp/perfinfo-$pid.map"
sed 's| (/[^()]*/\([^/()]*\))$| (\1)|' "$work/script.txt" | gzip -9n >"$out/json-perf.tmp"
mv "$out/json-perf.tmp" "$out/json-perf.txt.gz"
