#!/bin/sh
# Runs cse-plan.json into OUTPUT-FOLDER/cse. Needs the .NET 10 SDK on x64, `make`, and a quiet machine.
set -eu
out=${1:?usage: record-cse.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# The same layout as samples/, since a results folder finds its plan by a relative path.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
mkdir "$work/workloads"
cp -R "$here/CseKernels" "$here/cse-plan.json" "$work/workloads"
CLRLENS_HOST=sample "$here/../../build/clrlens" experiment "$work/workloads/cse-plan.json" -o "$work/cse"

rm -rf "$work/cse/.work" "$work/cse/.lock" "$out/cse"
cp -R "$work/cse" "$out/cse"
