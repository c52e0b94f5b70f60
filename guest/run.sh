#!/usr/bin/env bash
# Run a guest that build.sh made, until interrupted: guest/run.sh FOLDER [PORT]
# The agent answers on 127.0.0.1:PORT (7100) once the console says "agent ready". QMP is at FOLDER/qmp.
# It uses software emulation unless ACCELERATOR names another of QEMU's, such as kvm.
set -euo pipefail
fail() { echo "error: $*" >&2; exit 2; }

[ -f "${1:-}/disk.qcow2" ] || fail "give a folder that guest/build.sh made"
port=${2:-7100}
[[ $port =~ ^[0-9]+$ ]] || fail "'$port' is not a port"
command -v qemu-system-x86_64 >/dev/null || fail "install the Debian package qemu-system-x86"

# With snapshot=on, writes and snapshots go to a temporary file, so every run starts from the disk as it was built.
cd "$1"
exec qemu-system-x86_64 -accel "${ACCELERATOR:-tcg}" -m 768 -nodefaults -display none -no-reboot -serial stdio \
  -kernel kernel -initrd initrd -append "console=ttyS0 quiet panic=-1 root=/dev/vda rw net.ifnames=0 init=/sbin/agent-init" \
  -drive file=disk.qcow2,if=virtio,snapshot=on -qmp unix:qmp,server=on,wait=off \
  -nic "user,model=virtio-net-pci,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:$port-10.0.2.15:7100"
