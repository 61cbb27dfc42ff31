"""A small OpenID Connect issuer on loopback, which gives a token to whoever asks."""

import json
import ssl
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from joserfc import jwk, jwt

from tests.support.processes import run, serving

_ALGORITHM = "ES256"


@contextmanager
def running_issuer(folder, user, groups):
    """Gives its URL and certificate. As real ones do, it names groups only for that scope."""
    certificate, tls_key = folder / "issuer.crt", folder / "issuer.key"
    request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-keyout", tls_key, "-out", certificate)
    key = jwk.ECKey.generate_key("P-256")

    def token(client_id, scope):
        claims = {"iss": url, "aud": client_id, "sub": user, "exp": int(time.time()) + 3600}
        claims |= {"groups": groups} if "groups" in scope.split() else {}
        return {"id_token": jwt.encode({"alg": _ALGORITHM}, claims, key)}

    pages = {
        "/.well-known/openid-configuration": lambda: {"issuer": url, "jwks_uri": f"{url}/keys"},
        "/keys": lambda: {"keys": [key.as_dict(private=False, alg=_ALGORITHM)]},
        "/token": token,
    }

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = urlsplit(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(pages[asked.path](**dict(parse_qsl(asked.query)))).encode())

        def log_message(self, *arguments):
            pass

    listener = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, tls_key)
    listener.socket = context.wrap_socket(listener.socket, server_side=True)
    url = f"https://127.0.0.1:{listener.server_address[1]}"
    with serving(listener):
        yield SimpleNamespace(url=url, certificate=certificate.read_text())
