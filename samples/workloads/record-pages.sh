#!/bin/sh
# Records the timer and the page faults of the pages workload with Linux perf into the given folder.
# Needs a C compiler, perf, and the right to use it. Both events exist on any machine, virtual or not.
set -eu
out=${1:?usage: record-pages.sh OUTPUT-FOLDER}

work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cc -O0 -fno-omit-frame-pointer -o "$work/pages" "$(dirname "$0")/pages/pages.c"
perf record -q -N -g -e cpu-clock/period=500000/u -e page-faults/period=20/u \
    -o "$work/perf.data" "$work/pages"

# Each image keeps its file name and loses its folder, and each event its terms.
mkdir -p "$out"
perf script -i "$work/perf.data" -F +pid >"$work/script.txt"
sed -e 's| (/[^()]*/\([^/()]*\))$| (\1)|' -e 's|/period=[0-9]*/u:|:u:|' "$work/script.txt" |
    gzip -9n >"$out/pages-perf.tmp"
mv "$out/pages-perf.tmp" "$out/pages-perf.txt.gz"
