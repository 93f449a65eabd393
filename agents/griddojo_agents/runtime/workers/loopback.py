"""A Ray cluster on this machine that talks to no other.

Left alone, Ray finds its own address through a public DNS server, asks cloud metadata services where it runs,
and posts a usage report even when those are turned off. Each setting here stops one of these.
"""

import os
import secrets
import site
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo_agents.runtime.workers.pool import environment

_LOOPBACK = "127.0.0.1"
_STAY_LOCAL = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # despite its name, 0 keeps Linux on loopback too


@contextmanager
def loopback_cluster(cpus: Sequence[int]) -> Iterator[Any]:
    """Yields a `ray.cluster_utils.Cluster` with a node for each number of CPUs, the head first.

    Within the block, this process and its children can connect to it.
    """
    if getattr(sys.modules.get("ray._private.ray_constants"), "ENABLE_RAY_CLUSTER", False):
        raise InputError(
            f"Ray was imported too early to be kept on loopback. Set {_STAY_LOCAL}=0 before that import, "
            "or give the address of a cluster of your own."
        )
    with ExitStack() as stack:
        # Sockets live in this folder, and their paths must be short.
        parent = "/tmp" if os.access("/tmp", os.W_OK) else None
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="dojo", dir=parent, ignore_cleanup_errors=True))
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # with this, no metadata service is asked
        unproxied = ",".join(filter(None, [_LOOPBACK, os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
        settings = {
            _STAY_LOCAL: "0",
            "RAY_ADDRESS": None,
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": stack.enter_context(_report_sink()),
            "no_proxy": unproxied,
        }
        stack.enter_context(environment(settings))
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        stack.callback(cluster.shutdown)
        with environment({"PYTHONUSERBASE": site.getuserbase(), "HOME": home, "USERPROFILE": home}):
            for count in cpus:
                cluster.add_node(num_cpus=count, resources={"TPU": 0}, include_dashboard=False)
        yield cluster


class _Discarder(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Sink(HTTPServer):
    def server_bind(self) -> None:
        """Unlike the base class's, this looks up no host name."""
        self.socket.bind(self.server_address)


@contextmanager
def _report_sink() -> Iterator[str]:
    """The URL of a server on loopback that takes Ray's usage report and drops it."""
    with _Sink((_LOOPBACK, 0), _Discarder) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{_LOOPBACK}:{server.socket.getsockname()[1]}/"
        finally:
            server.shutdown()
