#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A debuginfod that misbehaves as the first part of the URL's path says.

usage: faulty-server.py PORT VMLINUX OTHER-ELF [CERTIFICATE]

With a certificate it speaks https. Requests are logged on standard error.
"""
import http.server
import os
import shutil
import ssl
import sys
import time


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        _, mode, _, _, kind, *_ = self.path.split("/")
        if mode == "missing" or kind != "debuginfo":
            self.send_error(404)
            return
        path = sys.argv[3] if mode == "wrong" else sys.argv[2]
        self.send_response(200)
        self.send_header("Content-Length", str(os.path.getsize(path)))
        self.end_headers()
        with open(path, "rb") as file:
            if mode in ("slow", "stall"):
                self.wfile.write(file.read(4 << 20 if mode == "slow" else 100))
                time.sleep(2 if mode == "slow" else 600)
            shutil.copyfileobj(file, self.wfile)


server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
if len(sys.argv) > 4:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[4])
    server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
