"""The user's bucket, reached as the members reach it: by curl, with the options in their config."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

from constructs_lib.model.ignition_nodes import S3_CURL_CONFIG, S3_LOCATION
from constructs_lib.operations.errors import OperationError
from constructs_lib.operations.flatcar.stamps import file_in
from constructs_lib.operations.programs import run_program

_PAGE_SIZE = 1000


class S3Store:
    def __init__(self, member_config: str) -> None:
        location = file_in(member_config, S3_LOCATION)
        if location is None:
            raise OperationError(
                "The cluster has no place for snapshots. Set etcd_snapshots, deploy, and roll."
            )
        self._bucket_url, self._folder = location.split()
        self._options = file_in(member_config, S3_CURL_CONFIG) or ""

    def objects(self) -> Iterator[tuple[str, int]]:
        prefix = f"{self._folder}/"
        # In alphabetical order, which is how S3 signs them and older curls do not sort them.
        query = {"list-type": "2", "max-keys": str(_PAGE_SIZE), "prefix": prefix}
        while True:
            try:
                page = ElementTree.fromstring(self._curl(f"{self._bucket_url}?{urlencode(query)}"))
            except ElementTree.ParseError:
                raise OperationError(f"{self._bucket_url} does not answer as S3 does.") from None
            for entry in page.iterfind("{*}Contents"):
                query["start-after"] = key = entry.findtext("{*}Key", "")
                yield key.removeprefix(prefix), int(entry.findtext("{*}Size", "0"))
            if page.findtext("{*}IsTruncated") != "true":
                return

    def download(self, name: str, path: Path) -> None:
        self._curl(self.location(name), "--output", path)

    def put(self, name: str, text: str) -> None:
        with tempfile.NamedTemporaryFile("w") as file:
            Path(file.name).write_text(text, encoding="utf-8")
            self._curl(self.location(name), "--upload-file", file.name)

    def location(self, name: str) -> str:
        return f"{self._bucket_url}/{self._folder}/{name}"

    def _curl(self, url: str, *arguments: str | Path) -> str:
        # The keys go through a pipe, since anyone can read a process's arguments.
        command = ["curl", "--disable", "--config", "-", *arguments, url]
        try:
            return run_program(command, input=self._options)
        except OperationError as error:
            raise OperationError(f"Cannot use {self._bucket_url}: {error}") from None
