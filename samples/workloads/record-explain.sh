#!/bin/sh
# Traces both editions of the Invoices workload, and Shop with and without a fault, into the given folder.
# Needs the .NET 10 SDK, and clrlens on the PATH.
set -eu
out=${1:?usage: record-explain.sh OUTPUT-FOLDER}
here=$(dirname "$0")

# Traces hold the program's path, so it runs from a folder with a neutral name.
work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$here/Invoices" "$work/src"
mkdir -p "$out"

record() {
    dotnet build "$work/src" -c Release -o "$work/$1" -p:Edition="$2" \
        --disable-build-servers -v quiet -nologo
    clrlens collect --profile coverage,pgo -o "$work/$1.nettrace" -- dotnet "$work/$1/Invoices.dll"
    gzip -9n <"$work/$1.nettrace" >"$out/$1.tmp"
    mv "$out/$1.tmp" "$out/invoices-$1.nettrace.gz"
}

record old FIRST
record new NEXT

# The two traces name the same methods, so they pack far better together.
"$here/record-shop.sh" "$work" shop-old none
"$here/record-shop.sh" "$work" shop-new lock
gzip -d "$work/shop-old.nettrace.gz" "$work/shop-new.nettrace.gz"
tar -C "$work" --owner=0 --group=0 -cf - shop-old.nettrace shop-new.nettrace | xz -9e >"$out/shop.tmp"
mv "$out/shop.tmp" "$out/shop.tar.xz"
