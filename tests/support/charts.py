"""Small stand-ins for published Helm charts, served on loopback."""

import functools
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import yaml

from tests.support.processes import run, serving

_RECORD = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  chart: {{ .Chart.Name }}-{{ .Chart.Version }}
  values: {{ toYaml .Values | quote }}
"""


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serve_folder(folder):
    """Gives the URL."""
    handler = functools.partial(_QuietHandler, directory=folder)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as web:
        yield f"http://127.0.0.1:{web.server_port}"


def helm_environment(folder):
    """Keeps Helm and its Terraform provider out of the home folder."""
    return {f"HELM_{kind}_HOME": folder / "helm" / kind for kind in ("CACHE", "CONFIG", "DATA")}


@contextmanager
def chart_repository(folder, versions):
    """Serves a chart for each name and version, and gives the URL.

    Each chart makes only a ConfigMap, named after its release, for `installed` to read.
    """
    served = folder / "repository"
    served.mkdir(parents=True)
    env = helm_environment(folder)
    for name, version in versions.items():
        source = folder / "sources" / name
        (source / "templates").mkdir(parents=True)
        about = {"apiVersion": "v2", "name": name, "version": version}
        (source / "Chart.yaml").write_text(yaml.safe_dump(about))
        (source / "templates/record.yaml").write_text(_RECORD)
        run("helm", "package", source, "--destination", served, env=env)
    run("helm", "repo", "index", served, env=env)
    with serve_folder(served) as url:
        yield url


def installed(kubectl, release, namespace="kube-system"):
    """The "name-version" of the chart that a release installed, and the values that it got."""
    record = kubectl.get("configmap", release, f"--namespace={namespace}")["data"]
    return record["chart"], yaml.safe_load(record["values"])
