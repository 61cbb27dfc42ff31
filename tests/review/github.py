"""The few calls of GitHub's API that the workflow makes, on a socket of our own."""

import json
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import UnixStreamServer
from urllib.parse import parse_qs, urlsplit

from tests.support.processes import serving

BOT = "github-actions[bot]"
REPOSITORY = "owner/infra"


@dataclass
class GitHub:
    # For gh, which then sends every request to the socket.
    env: dict
    pulls: list = field(default_factory=list)
    comments: list = field(default_factory=list)

    def add_comment(self, login, body):
        self.comments.append({"id": len(self.comments), "user": {"login": login}, "body": body})

    def answer(self, method, url, sent):
        match method, url.path.removeprefix(f"/repos/{REPOSITORY}/").split("/"):
            case "GET", ["pulls"]:
                (label,) = parse_qs(url.query)["head"]
                return [pull for pull in self.pulls if pull["head"]["label"] == label]
            case "GET", ["issues", "7", "comments"]:
                return self.comments
            case "POST", ["issues", "7", "comments"]:
                self.add_comment(BOT, sent["body"])
                return {}
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number)] |= sent
                return {}
        return None


@contextmanager
def mock_github():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            answer = github.answer(self.command, urlsplit(self.path), sent)
            self.send_response(404 if answer is None else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_PATCH = do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    # Not under pytest's folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {folder}/api\n')
        github = GitHub(
            {
                "GH_CONFIG_DIR": folder,
                "XDG_STATE_HOME": folder,
                "GH_HOST": "github.localhost",
                "GH_TOKEN": "testing",
                "GH_NO_UPDATE_NOTIFIER": "1",
                "GH_TELEMETRY": "false",
                "GITHUB_REPOSITORY": REPOSITORY,
            }
        )
        with serving(UnixStreamServer(f"{folder}/api", Handler)):
            yield github
