"""A loopback server that answers as OpenML does. Point OUTSIFT_OPENML_SERVER at its `url`."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape


def _element(tag, **children):
    return f'<oml:{tag} xmlns:oml="http://openml.org/openml">{_fields(**children)}</oml:{tag}>'


def _fields(**children):
    """A list repeats its tag, and a dict nests."""
    return "".join(
        f"<oml:{tag}>{_fields(**value) if isinstance(value, dict) else escape(str(value))}</oml:{tag}>"
        for tag, values in children.items()
        for value in (values if isinstance(values, list) else [values])
    )


class OpenMLServer:
    """Use as a context manager.

    `faults` holds what happens to the next requests: "stall", "busy", "damage", or a status with its page.
    """

    def __init__(self):
        self.replies, self.requests, self.faults = {}, [], []
        self._names, self._closing = {}, threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if answer := outer._answer(self.path):
                    body = answer[1] if isinstance(answer[1], bytes) else answer[1].encode()
                    self.send_response(answer[0])
                    self.send_header("Content-Type", "text/plain; charset=utf-8")
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add_dataset(self, number, name, arff, target, **description):
        """`description` takes further fields, such as `row_id_attribute` and `ignore_attribute`."""
        xml = _element(
            "data_set_description",
            **{"id": number, "name": name, "version": 1, "format": "ARFF", "url": "-"},
            default_target_attribute=target,
            md5_checksum=hashlib.md5(arff if isinstance(arff, bytes) else arff.encode()).hexdigest(),
            **description,
        )
        self.replay(number, name, xml, arff)

    def replay(self, number, name, description, arff):
        """Serve a recorded description, with its addresses turned to this server."""
        path = f"/data/download/{number}"
        description = re.sub(r"<oml:(parquet|minio)_url>.*?</oml:\1_url>", "", description)
        description = re.sub(r"<oml:url>.*?</oml:url>", _fields(url=self.url + path), description)
        self.replies |= {f"/api/v1/xml/data/{number}": description, path: arff}
        self._names[name] = number

    def add_suite(self, alias, numbers):
        self.replies[f"/api/v1/xml/study/{alias}"] = _element(
            "study",
            **{"id": 1, "main_entity_type": "task", "name": alias, "description": "-", "status": "active"},
            **{"creation_date": "2020-01-01T00:00:00", "creator": 1},
            data={"data_id": list(numbers)},
            tasks={"task_id": list(numbers)},
        )

    def _answer(self, path):
        self.requests.append(path)
        fault = self.faults.pop(0) if self.faults else ""
        if isinstance(fault, tuple):
            return fault
        if fault == "stall":
            self._closing.wait(60)
            return None
        if fault == "busy":
            return 412, _element("error", code=107, message="Database connection error")
        named = re.search(r"/data_name/([^/]+)", path)
        if named and named[1] in self._names:
            found = {"did": self._names[named[1]], "name": named[1], "version": 1, "status": "active"}
            return 200, _element("data", dataset=found)
        if path in self.replies:
            return 200, self.replies[path][: -20 if fault == "damage" else None]
        return 412, _element("error", code=372 if named else 111, message="Unknown dataset")
