"""Where a stack's state lives."""

import posixpath
from typing import Any

from cdktf import (
    GcsBackend,
    HttpBackend,
    LocalBackend,
    S3Backend,
    S3BackendAssumeRoleConfig,
    S3BackendEndpointConfig,
    TerraformStack,
)

from constructs_lib.core.local_state import STATE_FOLDER
from constructs_lib.model.stack_settings import Backend, S3State


def add_remote_backend(stack: TerraformStack, name: str, backend: Backend) -> None:
    if s3 := backend.s3:
        key = posixpath.join(s3.prefix.strip("/"), f"{name}.tfstate")
        # As arguments, which an add-on stack's remote state gets too. It would get no override.
        S3Backend(stack, key=key, **_s3_arguments(s3)).add_override("use_lockfile", True)
    if gcs := backend.gcs:
        prefix = posixpath.join(gcs.prefix.strip("/"), name)
        GcsBackend(stack, prefix=prefix, **gcs.model_dump(exclude_none=True, exclude={"prefix"}))
    if http := backend.http:
        address = f"{http.address.rstrip('/')}/{name}"
        HttpBackend(
            stack,
            address=address,
            lock_address=address + http.lock_path,
            unlock_address=address + http.lock_path,
            lock_method=http.lock_method,
            unlock_method=http.unlock_method,
        )


def add_local_backend(stack: TerraformStack, name: str) -> None:
    LocalBackend(stack, path=f"../../../{STATE_FOLDER}/{name}.tfstate")


def _s3_arguments(s3: S3State) -> dict[str, Any]:
    arguments = s3.model_dump(exclude_none=True, exclude={"prefix", "endpoint"})
    if s3.assume_role:
        arguments["assume_role"] = S3BackendAssumeRoleConfig(**arguments["assume_role"])
    if s3.endpoint:
        # A store that has roles answers for them at its own address.
        sts = s3.endpoint if s3.assume_role else None
        arguments["endpoints"] = S3BackendEndpointConfig(s3=s3.endpoint, sts=sts)
        arguments.setdefault("use_path_style", True)
        # The first two would take the store's credentials to Amazon. Stores name their own
        # regions, and many lack Amazon's newer checksums.
        arguments |= {
            "skip_credentials_validation": True,
            "skip_requesting_account_id": True,
            "skip_region_validation": True,
            "skip_s3_checksum": True,
        }
    return arguments
