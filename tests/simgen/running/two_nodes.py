"""Runs a simgen command on a Ray cluster of two nodes, and kills one. Only for a network namespace of its own."""

import sys
from pathlib import Path

from ray.cluster_utils import Cluster

from tests.loopback import bring_up_loopback
from tests.processes import start, wait_for

if __name__ == "__main__":
    bring_up_loopback()
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    second = cluster.add_node(**node)
    folder = Path(sys.argv[1])
    process = start(*sys.argv[2:], "--out", folder, "--ray", cluster.address)
    wait_for(lambda: len(list(folder.glob("shards/.*.partial"))) == 2 or process.poll() is not None)
    print("clips under way when the node died:", len(list(folder.glob("shards/.*.partial"))))
    cluster.remove_node(second, allow_graceful=False)
    print(*process.communicate())
    cluster.shutdown()
    sys.exit(process.returncode)
