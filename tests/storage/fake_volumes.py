"""A stand-in for the Files API of Databricks, written from its reference, over a local folder."""

import contextlib
import email.utils
import functools
import http.server
import json
import re
import threading
import urllib.parse

TOKEN = "dummy-secret"
PAGE = 10


@functools.cache
def url():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}"


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    top = None

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        target = urllib.parse.urlsplit(self.path)
        route = re.fullmatch(r"/api/2.0/fs/(files|directories)/(Volumes/.*)", target.path)
        if not route:
            return self.answer(404)
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(403)
        path = self.top / urllib.parse.unquote(route[2])
        is_file = route[1] == "files"
        if self.command == "PUT":
            (path.parent if is_file else path).mkdir(parents=True, exist_ok=True)
            if is_file:
                path.write_bytes(body)
            self.answer(204)
        elif not (path.is_file() if is_file else path.is_dir()):
            self.answer(404)
        elif self.command == "DELETE":
            (path.unlink if is_file else path.rmdir)()
            self.answer(204)
        elif is_file:
            self.send_file(path)
        else:
            self.send_page(path, int(urllib.parse.parse_qs(target.query).get("page_token", "0")[0]))

    do_HEAD = do_PUT = do_DELETE = do_GET

    def send_file(self, path):
        data = path.read_bytes()
        headers = {"Last-Modified": email.utils.formatdate(int(path.stat().st_mtime), usegmt=True)}
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        if not span:
            return self.answer(200, data, headers)
        start = int(span[1])
        part = data[start : int(span[2] or len(data)) + 1]
        headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(data)}"
        self.answer(206 if part else 416, part, headers)

    def send_page(self, path, start):
        children = sorted(path.iterdir())
        page = {
            "contents": [
                {
                    "name": child.name,
                    "is_directory": child.is_dir(),
                    "file_size": child.stat().st_size,
                    "last_modified": int(child.stat().st_mtime * 1000),
                }
                for child in children[start : start + PAGE]
            ]
        }
        if start + PAGE < len(children):
            page["next_page_token"] = str(start + PAGE)
        self.answer(200, json.dumps(page).encode())

    def answer(self, code, body=b"", headers=()):
        self.send_response(code)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
