"""A proxy on loopback that passes plain HTTP to one server, and refuses WebSockets."""

import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward(self):
        if self.headers["Upgrade"]:
            self.send_error(400)
            return
        upstream = HTTPConnection("127.0.0.1", self.server.upstream_port)
        upstream.request(
            self.command, self.path, self.rfile.read(int(self.headers["Content-Length"] or 0)), self.headers
        )
        answer = upstream.getresponse()
        body = answer.read()
        self.send_response(answer.status)
        for name, value in answer.getheaders():
            if name.lower().startswith("content-"):
                self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass


@contextmanager
def without_websockets(upstream_port):
    """Yields the proxy's port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.upstream_port = upstream_port
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
