"""Takes kubelogin's place, with its flags, and asks the tests' issuer without a browser."""

import argparse
import base64
import json
import ssl
from urllib.parse import urlencode
from urllib.request import urlopen

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("command", choices=["get-token"])
for flag in "oidc-issuer-url", "oidc-client-id", "oidc-extra-scope", "certificate-authority-data":
    parser.add_argument(f"--{flag}", required=True)
given = parser.parse_args()

scope = " ".join(["openid", *given.oidc_extra_scope.split(",")])
query = urlencode({"client_id": given.oidc_client_id, "scope": scope})
authority = base64.b64decode(given.certificate_authority_data).decode()
context = ssl.create_default_context(cadata=authority)
with urlopen(f"{given.oidc_issuer_url}/token?{query}", context=context) as answer:
    status = {"token": json.load(answer)["id_token"]}
kind = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
print(json.dumps(kind | {"status": status}))
