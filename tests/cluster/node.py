"""One Ray node, as `ray.cluster_utils` starts them. `ray start` cannot join on loopback."""

import json
import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    settings = json.loads(sys.argv[1])
    anywhere = {"min_worker_port": 0, "max_worker_port": 0, "dashboard_agent_listen_port": 0}
    own = RayParams(
        node_ip_address="127.0.0.1",
        object_store_memory=2**27,
        include_dashboard=False,
        **anywhere,
        **settings,
    )
    node = Node(own, head="gcs_server_port" in settings)
    print("Started", flush=True)
    signal.pause()
