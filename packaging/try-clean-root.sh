#!/bin/sh
# Follows the README in a new Debian 12 root that has no .NET, from a clone of the committed tree.
# Needs root and debootstrap, 3 GB of disk and about 10 minutes.
set -eu
root=${1:?usage: try-clean-root.sh NEW-FOLDER [DEBIAN-MIRROR]}
checkout=$(cd "$(dirname "$0")/.." && pwd)

mkdir "$root"
debootstrap --variant=minbase --include=make,git bookworm "$root" ${2:+"$2"} >"$root.log"
git clone --quiet --bare "$checkout" "$root/srv/clrlens.git"

cat >"$root/srv/try.sh" <<'END'
set -eu
if command -v dotnet || command -v cc; then exit 1; fi
git clone --quiet file:///srv/clrlens.git /srv/clrlens
cd /srv/clrlens
make setup run >/tmp/overview
grep 'waits for a lock' /tmp/overview
make setup test
make install deb portable >/dev/null
dpkg -i build/*.deb
tar -C /opt -xzf build/clrlens-*.tar.gz
cp samples/json-default.nettrace.gz /tmp/trace
cd /
rm -rf /srv/clrlens
for program in /usr/local/bin/clrlens /usr/bin/clrlens /opt/clrlens-*/bin/clrlens; do
    $program coverage /tmp/trace --require-r2r Utf8JsonReader | grep PASS
done
END

# In a mount namespace of its own, so that nothing stays mounted.
# shellcheck disable=SC2016 # the inner shell expands it
unshare --mount sh -ec '
    mount --bind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    exec chroot "$0" env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
        sh /srv/try.sh </dev/null' "$root"
