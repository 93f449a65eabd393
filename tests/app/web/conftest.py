import threading

import pytest

from griddojo_app.web.boards import boards_for
from griddojo_app.web.server import Server


@pytest.fixture
def serve():
    """Starts a server in this process, and returns its address."""
    running = []

    def start(*agents, env=None, **env_args):
        server = Server(boards_for(agents, env, env_args), "127.0.0.1", 0)
        running.append((server, threading.Thread(target=server.run)))
        running[-1][1].start()
        return server.address

    yield start
    for server, thread in running:
        server.stop()
        thread.join()
