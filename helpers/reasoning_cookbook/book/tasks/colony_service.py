"""The colony lookups as a real HTTP service on loopback, with a stated delay added to each answer."""

import json
import threading
import time
from dataclasses import replace
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from reasoning_cookbook.backends.servers import fetch_json
from reasoning_cookbook.book.tasks.colonies import calculator, population, supplier
from reasoning_cookbook.core import Tool, ToolError

_LOOKUPS = {lookup.name: lookup for lookup in (population, supplier)}
_STARTING = threading.Lock()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(asked["delay"])
        try:
            answer = {"value": _LOOKUPS[asked["lookup"]](asked["colony"])}
        except ToolError as error:
            answer = {"error": str(error)}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_: Any) -> None:
        """Keeps the access log out of notebooks."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # With the default of 5, a burst of lookups waits a second for TCP to retry.


@cache
def _service_url() -> str:
    server = _Server(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def remote_tools(delay: float) -> list[Tool]:
    """The colony tools, with each lookup `delay` seconds away. The service starts at the first real call."""

    def remote(lookup: Tool) -> Tool:
        def call(colony: str) -> Any:
            with _STARTING:
                url = _service_url()
            answer = fetch_json(url, {"lookup": lookup.name, "colony": colony, "delay": delay}, timeout=delay + 30)
            if "error" in answer:
                raise ToolError(answer["error"])
            return answer["value"]

        return replace(lookup, function=call, external=True)

    return [*map(remote, _LOOKUPS.values()), calculator]


def with_outage(lookup: Tool, down: str) -> Tool:
    def call(colony: str) -> Any:
        if colony == down:
            raise ConnectionError("the registry did not answer")
        return lookup(colony)

    return replace(lookup, function=call)
