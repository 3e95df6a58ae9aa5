#!/bin/sh
# Records tests/dotnet/Shop under load, with the defaults of `collect --pid`. Needs the .NET 10 SDK,
# a built clrlens, and an otherwise idle machine.
set -eu
out=${1:?usage: record-shop.sh OUTPUT-FOLDER [NAME FAULT]}
name=${2:-shop}
rate=200
case ${3:-} in
'')
    set -- lock allocation exceptions
    rate=280
    ;;
none) set -- ;;
*) set -- "$3" ;;
esac
root=$(dirname "$0")/../..

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$root/tests/dotnet/Shop" "$work/src"
dotnet build "$work/src" -c Release -o "$work/app" --disable-build-servers -v quiet -nologo
export TMPDIR="$work" CLRLENS_SOCKET_DIR="$work"

# The service ends with its standard input.
mkfifo "$work/input" "$work/output"
dotnet "$work/app/Shop.dll" serve "$@" <"$work/input" >"$work/output" &
service=$!
exec 3>"$work/input"
read -r address <"$work/output"

DOTNET_EnableDiagnostics=0 dotnet "$work/app/Shop.dll" load "$address" seconds=14 "rate=$rate" clients=16 &
load=$!
sleep 9
"$root/build/clrlens" collect --pid "$service" --duration 3s -o "$work/shop.nettrace"
wait "$load"
exec 3>&-
wait "$service"

mkdir -p "$out"
gzip -9n <"$work/shop.nettrace" >"$out/shop.tmp"
mv "$out/shop.tmp" "$out/$name.nettrace.gz"
