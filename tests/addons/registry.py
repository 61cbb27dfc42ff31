"""An OCI registry on loopback, which serves one packaged chart to those who log in."""

import base64
import hashlib
import json
import ssl
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.processes import serving

_MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _served(name, version, archive):
    about = json.dumps({"apiVersion": "v2", "name": name, "version": version}).encode()
    config, layer = (
        {"mediaType": f"application/vnd.cncf.helm.{kind}", "digest": _digest(it), "size": len(it)}
        for kind, it in (("config.v1+json", about), ("chart.content.v1.tar+gzip", archive))
    )
    index = {"schemaVersion": 2, "mediaType": _MANIFEST, "config": config, "layers": [layer]}
    manifest = json.dumps(index).encode()
    by_digest = {_digest(it): it for it in (about, archive, manifest)}
    return {"": b"{}", version: manifest, **by_digest}


@contextmanager
def oci_registry(name, version, archive, login, certificate, key):
    """Gives the URL under which the chart has its name. `login` is "user:password"."""
    served = _served(name, version, archive)
    wanted = f"Basic {base64.b64encode(login.encode()).decode()}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = served.get(self.path.rpartition("/")[2])
            is_known = self.headers["Authorization"] == wanted
            status = 401 if not is_known else 404 if content is None else 200
            body = content if status == 200 else b""
            self.send_response(status)
            self.send_header("WWW-Authenticate", 'Basic realm="charts"')
            self.send_header("Content-Type", _MANIFEST)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Docker-Content-Digest", _digest(body))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *arguments):
            pass

    web = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    web.socket = tls.wrap_socket(web.socket, server_side=True)
    with serving(web):
        yield f"oci://127.0.0.1:{web.server_port}/charts"
