#!/usr/bin/env bash
# Build a Debian 12 guest with the agent and the pluma editor: guest/build.sh FOLDER
# Needs root on x86-64, pip, and the Debian packages mmdebstrap, e2fsprogs and qemu-utils.
set -euo pipefail
fail() { echo "error: $*" >&2; exit 2; }

[ $# = 1 ] || fail "give one folder to build the guest in"
[ ! -e "$1" ] || fail "$1 already exists"
[ "$(id -u)" = 0 ] || fail "making a Debian system needs root"
for need in mmdebstrap:mmdebstrap mke2fs:e2fsprogs qemu-img:qemu-utils; do
  command -v "${need%:*}" >/dev/null || fail "install the Debian package ${need#*:}"
done

project=$(realpath "$(dirname "$0")/..")
out=$(realpath -m "$1")
mkdir -p "$(dirname "$out")"
work=$(mktemp -d "$out.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

desktop=adwaita-icon-theme,at-spi2-core,bubblewrap,dbus-daemon,fonts-dejavu-core,librsvg2-common,openbox,xvfb,pluma
mmdebstrap --quiet --variant=essential --include="$desktop,busybox,linux-image-cloud-amd64,python3,socat" \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/help/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' bookworm "$root"

# The agent needs only a few of the project's dependencies, and no torch.
python3 -m pip install --quiet --target "$root/opt/errands" --python-version 3.11 --only-binary :all: --no-compile \
  dbus-fast filelock msgspec platformdirs typer uvloop
cp -r "$project"/{configs,datamodules,envs,errands} "$root/opt/errands"
chroot "$root" /usr/bin/python3 -m compileall -qf /opt/errands
install -m 755 "$project/guest/init.sh" "$root/sbin/agent-init"

mkdir -m 700 "$work/guest"
(umask 077 && python3 -c 'import secrets; print(secrets.token_hex(32))' >"$work/guest/token")
cp -p "$work/guest/token" "$root/etc/agent-token"
mv "$root"/boot/vmlinuz-* "$work/guest/kernel"
mv "$root"/boot/initrd.img-* "$work/guest/initrd"
mke2fs -q -t ext4 -d "$root" "$work/disk" 2G >/dev/null
qemu-img convert -O qcow2 "$work/disk" "$work/guest/disk.qcow2"
[ -z "${SUDO_UID:-}" ] || chown -R "$SUDO_UID:$SUDO_GID" "$work/guest"
mv "$work/guest" "$out"
echo "Built $out. Start it with: guest/run.sh $1"
