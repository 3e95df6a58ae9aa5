#!/bin/sh
# Runs json-short-plan.json, and keeps its results in the given folder. Needs the .NET 10 SDK,
# build/clrlens and a quiet machine.
set -eu
out=${1:?usage: record-harness.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
"$here/../../build/clrlens" harness "$here/json-short-plan.json" -o "$work"
gzip -9n "$work"/*.nettrace
mkdir -p "$out"
mv "$work"/* "$out"
