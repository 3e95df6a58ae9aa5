#!/bin/sh
# Packs what `make install` staged under /usr as a Debian package.
set -eu
usage='usage: deb.sh STAGED-ROOT VERSION OUTPUT-FOLDER'
root=$(cd "${1:?$usage}" && pwd)
version=${2:?$usage}
architecture=$(dpkg --print-architecture)
package=${3:?$usage}/clrlens_${version}_$architecture.deb

find "$root/usr" -type f -perm -u=x -exec strip {} +
find "$root/usr/share/man" -type f -exec gzip -9n {} +
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
mv "$root/usr/share/doc/clrlens/LICENSE" "$root/usr/share/doc/clrlens/copyright"

# dpkg-shlibdeps insists on a source package's control file, though it reads nothing from it.
mkdir "$root/debian" "$root/DEBIAN"
: >"$root/debian/control"
depends=$(cd "$root" && dpkg-shlibdeps -O usr/bin/clrlens)
rm -r "$root/debian"

cat >"$root/DEBIAN/control" <<END
Package: clrlens
Version: $version
Architecture: $architecture
Maintainer: The clrlens project
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: git
Section: devel
Priority: optional
Description: terminal explorer for .NET performance evidence
 Opens traces, benchmark reports and PGO profiles in one model, gives the same
 verdicts to scripts, captures traces and runs JIT experiments.
END
chmod -R u=rwX,go=rX "$root"
dpkg-deb --root-owner-group --build "$root" "$package.tmp" >/dev/null
mv "$package.tmp" "$package"
echo "$package"
