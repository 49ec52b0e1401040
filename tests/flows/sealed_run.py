"""Run inside a network namespace of its own: runs a study, and prints every address that was contacted.

Every address is routed to this namespace's loopback, so an attempt on any of them shows up as a packet.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from chat_server import Fault, chat_server
from lab import Lab, obedient
from pyroute2 import IPRoute, NetlinkError
from runs import start

from caltrop_flows.prefect_session import prefect_session

TCP, UDP, IPV4, IPV6, EVERY_PROTOCOL = 6, 17, 0x0800, 0x86DD, 3
ETHERNET, LOCAL_TABLE = 14, 255


def record(tap, contacted):
    while True:
        packet, (_, kind, *_) = tap.recvfrom(ETHERNET + 80)
        ip = packet[ETHERNET:]
        if kind == IPV4:
            protocol, address, rest = (
                ip[9],
                socket.inet_ntop(socket.AF_INET, ip[16:20]),
                ip[4 * (ip[0] & 15) :],
            )
        elif kind == IPV6:
            protocol, address, rest = ip[6], socket.inet_ntop(socket.AF_INET6, ip[24:40]), ip[40:]
        else:
            continue
        is_first_of_connection = protocol == TCP and rest[13] & 0x12 == 0x02
        if protocol == UDP or is_first_of_connection:
            contacted.add((address, int.from_bytes(rest[2:4])))


def main(folder, student):
    assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == []
    with IPRoute() as network:
        loopback = socket.if_nametoindex("lo")
        network.link("set", index=loopback, state="up")
        everything = {"type": "local", "scope": "host", "table": LOCAL_TABLE, "oif": loopback}
        network.route("add", dst="0.0.0.0/0", **everything)
        # The kernel may lack IPv6.
        with suppress(NetlinkError):
            network.route("add", dst="::/0", family=socket.AF_INET6, **everything)
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(EVERY_PROTOCOL))
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**24)
    contacted, listening = set(), set()
    threading.Thread(target=record, args=(tap, contacted), daemon=True).start()
    # Shows that the recorder sees what leaves. The address is one that is kept for documentation.
    socket.socket().connect_ex(("192.0.2.1", 9))

    def echoing(body):
        return (
            Fault(400, echo_headers=True) if body["messages"][-1]["content"] == "Task 3" else obedient(body)
        )

    with chat_server(echoing) as server, prefect_session(home=folder / "prefect"):
        lab = Lab(folder, server)
        lab.set(
            teacher={"api_key_env": "TEACHER_KEY"}, students=[{"model": student}], checks={"max_failed": 0.2}
        )
        run = start(lab, TEACHER_KEY=sys.stdin.read())
        while run.poll() is None:
            listening |= {c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN"}
            time.sleep(0.5)
        (folder / "output.txt").write_text("".join(run.communicate()))
        export = ["-m", "caltrop_cli", "export", "lab", folder / "export", "--store", lab.store.folder]
        subprocess.run([sys.executable, *export], check=True, stdout=sys.stderr)
    found = {"status": run.returncode, "contacted": sorted(contacted), "listening": sorted(listening)}
    print(json.dumps(found | {"sent": server.headers[0]["authorization"]}), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
