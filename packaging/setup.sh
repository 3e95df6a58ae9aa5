#!/bin/sh
# Installs what building and testing need, and any further Debian packages named as arguments.
set -eu
packages="build-essential pkg-config libncurses-dev zlib1g-dev liblz4-dev libarchive-dev
libexpat1-dev libcjson-dev libxxhash-dev libmd-dev libwslay-dev libcapstone-dev libdw-dev libelf-dev
libcmocka-dev python3 tmux lz4 zstd git clang lld llvm locales $*"

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Install your system's packages for:"
    echo "  a C11 compiler, GNU make, pkg-config;"
    echo "  the development files of ncursesw, zlib, liblz4, libarchive, expat, cJSON, xxHash,"
    echo "  libmd, wslay, Capstone, elfutils (libdw, libelf) and libstdc++;"
    echo "  and for the tests: cmocka, Python 3, tmux, lz4, zstd, git, clang, lld, llvm and localedef."
    exit 0
fi

missing=
for package in $packages; do
    status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null || true)
    [ "$status" = installed ] || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "As root, run: apt-get install$missing" >&2
        exit 1
    fi
    as_root=sudo
fi
echo "Installing:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
