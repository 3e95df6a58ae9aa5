#!/bin/sh
# Adds its libraries, conversions and terminal descriptions to what `make install` staged, and packs it all.
set -eu
usage='usage: portable.sh STAGED-PREFIX OUTPUT-FOLDER'
root=${1:?$usage}
tarball=${2:?$usage}/$(basename "$root").tar.gz
terminals='ansi linux vt100 vt102 vt220 xterm xterm-color xterm-256color screen screen-256color
screen.xterm-256color tmux tmux-256color rxvt rxvt-unicode rxvt-unicode-256color putty
putty-256color alacritty foot kitty st-256color'

keep_licence() {
    package=$({ dpkg-query -S "$1" || dpkg-query -S "/usr$1"; } 2>/dev/null | sed -n '$s/:.*//p')
    if [ -f "/usr/share/doc/$package/copyright" ]; then
        install -D -m 644 "/usr/share/doc/$package/copyright" "$root/share/doc/libraries/$package"
    fi
}

mkdir -p "$root/libexec" "$root/lib"
find "$root/bin" "$root/lib" -type f -exec strip {} +
mv "$root/bin/clrlens" "$root/libexec"
install -m 755 "$(dirname "$0")/portable-launcher.sh" "$root/bin/clrlens"

ldd "$root/libexec/clrlens" | while read -r name arrow path _; do
    if [ "$arrow" = '=>' ]; then
        install -m 644 "$path" "$root/lib/$name"
        keep_licence "$path"
    elif [ -f "$name" ]; then
        install -m 755 "$name" "$root/libexec/loader"
    fi
done

# iconv loads UTF-16 from a module, which ldd does not list.
modules=$(dirname "$(readlink -f "$(ldd "$root/libexec/clrlens" | awk '$1 == "libc.so.6" { print $3 }')")")/gconv
install -D -m 644 "$modules/UTF-16.so" "$root/lib/gconv/UTF-16.so"
for name in UTF-16LE UTF-16BE; do
    printf 'module %s UTF-16 1\n' "$name// INTERNAL" "INTERNAL $name//"
done >"$root/lib/gconv/gconv-modules"

for terminal in $terminals; do
    entry=$(echo "$terminal" | cut -c1)/$terminal
    for database in /usr/share/terminfo /lib/terminfo; do
        if [ -f "$database/$entry" ]; then
            install -D -m 644 "$database/$entry" "$root/share/terminfo/$entry"
        fi
    done
done

tar -C "$(dirname "$root")" --owner=0 --group=0 -czf "$tarball.tmp" "$(basename "$root")"
mv "$tarball.tmp" "$tarball"
echo "$tarball"
