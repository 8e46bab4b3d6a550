"""Prints each delivery. Fails the first two attempts at a flaky order, and rejects one in EURO."""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        attempt = int(self.headers.get("Reseek-Attempt", 1))
        status = 500 if b"flaky" in body and attempt < 3 else 422 if b"EURO" in body else 204
        print(f"{status} for attempt {attempt} at {body!r}")
        self.send_response_only(status)
        self.end_headers()
        if status == 422:
            self.wfile.write(b"unknown currency")


ThreadingHTTPServer((sys.argv[1], int(sys.argv[2])), Receiver).serve_forever()
