#!/bin/sh
# Runs clrlens on the libraries beside it, the C library too, so the server's may be of any age.
root=$(dirname "$(dirname "$(readlink -f "$0")")")
export TERMINFO_DIRS="${TERMINFO_DIRS:+$TERMINFO_DIRS:}/etc/terminfo:/lib/terminfo:/usr/share/terminfo:$root/share/terminfo"
export CLRLENS_GCONV_PATH="$root/lib/gconv"
exec "$root/libexec/loader" --library-path "$root/lib" "$root/libexec/clrlens" "$@"
