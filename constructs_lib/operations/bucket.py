"""A folder of snapshots in S3, and the way to AWS's other services."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from constructs_lib.operations.driver import Snapshot
from constructs_lib.operations.errors import OperationError


@contextmanager
def aws_client(
    service: str, subject: str, stack_folder: Path | None = None, **options: Any
) -> Iterator[Any]:
    """`subject` names what is being used, for an error.

    With a stack's folder, it logs in as that stack's AWS provider does.
    """
    # Here, since most commands should not wait for these.
    import boto3  # type: ignore[import-untyped]
    from boto3.exceptions import Boto3Error  # type: ignore[import-untyped]
    from botocore.config import Config  # type: ignore[import-untyped]
    from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]

    from constructs_lib.operations.aws_login import aws_session

    config = Config(connect_timeout=15, retries={"mode": "standard"})
    try:
        # A session of its own, since threads cannot share one.
        session = aws_session(stack_folder) if stack_folder else boto3.Session()
        yield session.client(service, config=config, **options)
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OperationError(f"Cannot use {subject}: {error}") from None


class S3Folder:
    def __init__(self, bucket: str, prefix: str = "", **options: Any) -> None:
        """`options` are those of `aws_client`."""
        self._bucket = bucket
        self._prefix = prefix
        self._options = options
        self.location = f"s3://{bucket}/{prefix}"

    def snapshots(self, inside: str = "") -> list[Snapshot]:
        """Without those in folders further down."""
        with self._client() as client:
            pages = client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + inside, Delimiter="/"
            )
            stored = [each for page in pages for each in page.get("Contents", ()) if each["Size"]]
        return [
            Snapshot(name, each["LastModified"], each["Size"], self.location + name)
            for each in stored
            for name in [each["Key"].removeprefix(self._prefix)]
        ]

    def download(self, name: str, file: BinaryIO) -> None:
        with self._client() as client:
            client.download_fileobj(self._bucket, self._prefix + name, file)

    def upload(self, name: str, file: BinaryIO) -> None:
        with self._client() as client:
            client.upload_fileobj(file, self._bucket, self._prefix + name)

    def _client(self) -> AbstractContextManager[Any]:
        return aws_client("s3", self.location, **self._options)
