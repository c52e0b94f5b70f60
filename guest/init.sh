#!/bin/sh
# The guest's first process: it opens the editor, says so on the console, and serves the agent.
export PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 PYTHONPATH=/opt/errands
modprobe virtio_net
busybox ip link set lo up
busybox ip address add 10.0.2.15/24 dev eth0
busybox ip link set eth0 up

# The agent stays on loopback. QEMU forwards one port of the host's loopback to this one, and carries nothing else.
socat TCP-LISTEN:7100,bind=10.0.2.15,fork,reuseaddr,nodelay TCP:127.0.0.1:7100,nodelay &
python3 - <<'PYTHON' &
from envs.desktop.view import LOOK
from envs.protocol import World
from envs.remote.access import Endpoint, read_token
from envs.remote.environment import RemoteEnvironment

agent = RemoteEnvironment(Endpoint.to_call("127.0.0.1:7100", read_token("/etc/agent-token")), 600, 600)
agent.check(World.of(None), (), [LOOK])
agent.close()
print("agent ready")
PYTHON
python3 -m errands env serve desktop-editor --token-file /etc/agent-token
