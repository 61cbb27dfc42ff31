"""What is taken for a secret, and what is not."""

import base64
import gzip
import json
import re
import sys
from urllib.parse import quote

import pytest

from constructs_lib.model.secrets_policy.redaction import redact
from constructs_lib.model.secrets_policy.search import find_secrets, holds_secret
from tests.support.processes import ROOT, run

S = "hunter2"
RANDOM = "q7Zk2Lw9Xr4Tb8Nc1Vd5Hs3J"
KEY = f"-----BEGIN EC PRIVATE KEY-----\n{RANDOM * 2}\n-----END EC PRIVATE KEY-----\n"


def b64(content):
    return base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()


# In each, `{}` is the secret.
TEXTS = [
    "password: {}",
    "password:{}",
    "  adminPassword: '{}' # mine",
    "# token: {}",
    'passphrase = "correct {} battery"',
    '{{"client_secret":"{}"}}',
    '"{{\\"password\\": \\"{}\\"}}"',
    "export API_TOKEN={}",
    "- NB_SETUP_KEY={}",
    "DATADOG_KEY={}",
    "APP_SECRET=my-{}",
    "etcd-s3-secret-key: my-{}",
    "secret: {}",
    "auth: {}",
    "k3s agent --token {}",
    "--vpn-auth=name=tailscale,joinKey={}",
    "//registry.example.com/:_authToken={}",
    "Server=db;Password={};",
    "https://example.com/a?b=c&access_token={}",
    "Environment=HTTPS_PROXY=http://me:{}@proxy:3128",
    "redis://:{}@cache",
    "https://{}@raw.example.com/a.yaml",
    "https_proxy=me:{}@proxy.example.com:3128",
    "curl -u me:{} https://example.com",
    "curl -H 'Authorization: Bearer {}'",
    "password: &shared {}",
    "password: |\n  {}\nnext: 1\n",
    "- name: DB_PASSWORD\n  value: {}\n",
    "kind: Secret\nstringData:\n  anything: {}\n",
]
ONLY_AS_A_WHOLE = [
    "a: &it {}\npassword: *it\n",
    "- {{op: add, path: /cluster/secretboxEncryptionSecret, value: {}}}",
    "inlineManifests: [{{contents: '{{kind: Secret, data: {{a: {}}}}}'}}]",
]
SHAPED = [
    f"ghp_{RANDOM}",
    f"tskey-auth-{RANDOM}",
    f"AGE-SECRET-KEY-1{RANDOM.upper()}",
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    "abcdef.0123456789abcdef",
    f"K10{'0' * 64}::server:{S}",
    f"$6$salt${RANDOM}",
]
PACKINGS = {
    "escaped": lambda text: "data:," + quote(text),
    "base64": lambda text: "data:;base64," + b64(text),
    "gzip": lambda text: b64(gzip.compress(text.encode())),
    "wrapped": lambda text: (
        "content: |\n" + base64.encodebytes(b"#" * 99 + b"\n" + text.encode()).decode()
    ),
    "nested": lambda text: b64(
        gzip.compress(json.dumps({"a": "data:," + quote(b64(text))}).encode())
    ),
}


@pytest.mark.parametrize("form", TEXTS + ONLY_AS_A_WHOLE)
def test_a_secret_is_found_and_both_ways_out_work(form):
    findings = find_secrets(form.format(S))

    assert findings
    assert not [each for each in findings if S in each.message or S in repr(each)]
    assert not holds_secret(form.format("__TF_VAR_it__"))
    assert not holds_secret(form.format(f"__NOT_SECRET__{S}"))


@pytest.mark.parametrize("form", TEXTS)
def test_what_is_refused_is_hidden_too(form):
    assert S not in redact(form.format(S))


@pytest.mark.parametrize("secret", SHAPED)
def test_some_secrets_need_no_name(secret):
    assert holds_secret({"note": f"use {secret} here"})
    assert secret not in redact(f"use {secret} here")
    assert not holds_secret({"note": f"use __NOT_SECRET__{secret} here"})


@pytest.mark.parametrize(
    ("data", "path"),
    [
        ({"auth": {"password": S}}, ("auth", "password")),
        ({"password": 123456}, ("password",)),
        ({"password": {"value": S}}, ("password", "value")),
        ({"args": ["-v", "--token", S]}, ("args", 2)),
        ({"secret": {"data": {"any": S}}}, ("secret", "data", "any")),
        ({"secret": "0a1b2c3d-4e5f-6a7b-8c9d-0e1f2a3b4c5d"}, ("secret",)),
        ({"gossipKey": RANDOM}, ("gossipKey",)),
        ({"/etc/app/token": {"content": f"{S}\n"}}, ("/etc/app/token", "content")),
    ],
)
def test_data_is_searched_by_its_keys(data, path):
    assert [each.path for each in find_secrets(data)] == [path]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("secret", [KEY, f"user = me\npassword = {S}\n"], ids=["key", "password"])
def test_packing_hides_nothing(packing, secret):
    pack = PACKINGS[packing]

    assert holds_secret(pack(secret))
    assert not holds_secret(pack(secret.replace("PRIVATE", "PUBLIC").replace("password", "color")))


def test_a_private_key_cannot_be_waved_through():
    for text in (KEY, b64(KEY), b64(gzip.compress(KEY.encode()))):
        assert holds_secret(f"__NOT_SECRET__{text}")


@pytest.mark.parametrize(
    "text",
    [
        "existingSecret: grafana\nsecretName: web\ntlsSecret: web\nsecret: web-tls\n",
        "imagePullSecrets: [regcred]\npasswordKey: admin-password\nsecretKey: token\n",
        "nginx.ingress.kubernetes.io/auth-secret: basic-auth",
        "valueFrom: {secretKeyRef: {name: db, key: password}}",
        "certificateRefs:\n- kind: Secret\n  name: web\n",
        "kind: Secret\nstringData:\n  username: admin\n  password: __TF_VAR_it__\n",
        f"publicKey: {RANDOM}\nchecksum/secret: {'0a' * 32}\nkey: ssh-ed25519 AAAA{RANDOM}\n",
        f"image: oci://example.com/vault-token:1.2@sha256:{'0a' * 32}",
        "topologyKey: kubernetes.io/hostname\nkey: node-role.kubernetes.io/control-plane\n",
        'automountServiceAccountToken: false\npassword: ""\ntoken: ~\nauth: {}\n',
        'manifest: "automountServiceAccountToken: false\\nkind: Pod"',
        "--anonymous-auth=false --token-auth-file=/etc/tokens.csv --client-key=tls.key",
        "--enable-bootstrap-token-auth --v=2",
        'TOKEN="$(cat /run/token)"; curl -H "Authorization: Bearer $TOKEN" --token "${T}"',
        "password: {{ .Values.password }}\napi_key: !env_var APP_API_KEY\n",
        "sudo: ALL=(ALL) NOPASSWD:ALL\nlock_passwd: true\n",
        "# The token: ask your administrator for it.",
        "ssh://git@example.com/a.git http://auth:8080 user:alice@example.com",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbCdEf",
        "master.kubernetesserver",
    ],
)
def test_ordinary_values_are_no_secrets(text):
    assert [each.sign for each in find_secrets(text)] == []


def test_the_examples_and_the_manual_hold_none():
    pages = [page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]]
    # Not Terraform's own source, which no cluster file holds.
    fenced = r"(?s)```(?:hcl|yaml)\n(?!# \S+\.tf\n)(.*?)```"
    blocks = [it for page in pages for it in re.findall(fenced, page)]
    folders = ("clusters", "constructs_lib/starter/clusters")
    files = [it.read_text() for folder in folders for it in (ROOT / folder).rglob("*.*")]

    assert blocks
    assert files
    assert [text for text in blocks + files if holds_secret(text)] == []


def test_a_finding_names_its_line():
    (finding,) = find_secrets(f"[Global]\nuser = me\npassword = {S}\n")

    assert finding.message.startswith("holds a secret as the value of password on its line 3")


def test_data_that_unpacks_past_the_limit_is_refused():
    (finding,) = find_secrets(b64(gzip.compress(bytes(50 * 2**20))))

    assert "than can be searched" in finding.message


_HOSTILE = """
import resource
from constructs_lib.model.secrets_policy.redaction import may_be_secret, redact
from constructs_lib.model.tokens import misspelt_secret
# A search that is quadratic in any of these runs into this limit.
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
for piece in {pieces!r}:
    for start in ("", "password: "):
        text = start + piece * (300_000 // len(piece))
        may_be_secret(text, "secret"), redact(text), misspelt_secret(text)
"""


@pytest.mark.slow
def test_hostile_text_is_searched_to_its_end():
    pieces = [
        *"aA1 \n:/@%-.\"'\\[{$=",
        *("secret", "token=", "token:", "key: ", "--token ", 'key:"', "://", "://a:", ":a", "a-"),
        *("A" * 40 + " ", "eyJaaaaaaaa.", "ghp_", "__TF_VAR_a", "%25", "- ", "Bearer ", "/a", "{{"),
        *("-----BEGIN ", "LS0tLS1CRUdJTi", "data:", "$6$", "key: &a [*a, ", "name: key\n", "a1"),
    ]

    run(sys.executable, "-c", _HOSTILE.format(pieces=pieces), cwd=ROOT)


def test_the_policy_needs_neither_pydantic_nor_node():
    program = "import sys, constructs_lib.model.secrets_policy.redaction; print(*sys.modules)"

    loaded = run(sys.executable, "-c", program, cwd=ROOT).stdout.split()

    assert not {"pydantic", "jsii", "cdktf", "yaml"} & set(loaded)
