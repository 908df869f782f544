"""Git's own HTTP backend on loopback.

with GitServer(top) as server:
    commit(write(top / "net", {"main.tf": ""}))
    source = f"git::{server.url}/net?ref=main"
"""

import base64
import os
import subprocess

from tests.support.server import Server


class GitServer(Server):
    """Serves every repository under `top`.

    Set `login` to "user:password" to demand it. Set `modern` to False for protocol version 0,
    which hands out only the commits that refs name.
    """

    def __init__(self, top, tls=None):
        super().__init__(tls=tls)
        self.top = top
        self.login = None
        self.modern = True

    @property
    def listings(self):
        """How many conversations began and did not go on to fetch."""
        began = sum(request.path.endswith("/info/refs") for request in self.log)
        return began - self.fetches

    @property
    def fetches(self):
        return sum(request.body.rstrip(b"0").endswith(b"done\n") for request in self.log)

    def answer(self, request):
        expected = self.login and "Basic " + base64.b64encode(self.login.encode()).decode()
        if expected and request.headers.get("Authorization") != expected:
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.top),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", "") if self.modern else "",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=request.body, env=environment, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200").split()[0]), headers, body
