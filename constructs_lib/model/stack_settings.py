"""The reserved `stack` key: where state lives, how providers connect, and what is written."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticCustomError

from constructs_lib.model.aws_roles import AssumedRole
from constructs_lib.model.base import Config, rule
from constructs_lib.model.errors import Problem
from constructs_lib.model.fields import Deferred, HttpUrl, KnownText, NonEmptyText, Text, matching
from constructs_lib.model.secrets import SECRET_ERROR
from constructs_lib.model.tokens import has_token

# Named, so that the refusal can say where the value belongs.
_Credential = SkipJsonSchema[None]


def _belongs_in(variable: str) -> BeforeValidator:
    def refuse(_: Any) -> None:
        message = "is a credential and is never written to the output; set {variable} at deploy"
        raise PydanticCustomError(SECRET_ERROR, message, {"variable": variable})

    return BeforeValidator(refuse)


def _refuse_block_of_tags(tags: Any) -> Any:
    if isinstance(tags, dict) and isinstance(tags.get("tags"), dict):
        raise ValueError("must hold the tags themselves, with no tags = around them")
    return tags


_Bucket = Annotated[Text, matching(r"[a-z0-9][a-z0-9._-]{1,221}", "a bucket's bare name")]
_Prefix = Annotated[KnownText, Field(description="Folder for the state of each stack.")]
_TagKey = Annotated[
    Text, matching(r"(?!(?i:aws):).{1,128}", "at most 128 characters that do not start with aws:")
]
_TagValue = Annotated[Text, matching(r"(?s).{0,256}", "at most 256 characters"), Deferred]
_Tags = Annotated[dict[_TagKey, _TagValue], BeforeValidator(_refuse_block_of_tags)]


class _AwsLogin(Config):
    profile: NonEmptyText | None = None
    assume_role: AssumedRole | None = Field(None, description="A role to act as.")
    access_key: Annotated[_Credential, _belongs_in("AWS_ACCESS_KEY_ID")] = None
    secret_key: Annotated[_Credential, _belongs_in("AWS_SECRET_ACCESS_KEY")] = None
    token: Annotated[_Credential, _belongs_in("AWS_SESSION_TOKEN")] = None


class _GoogleLogin(Config):
    impersonate_service_account: NonEmptyText | None = None
    credentials: Annotated[_Credential, _belongs_in("GOOGLE_CREDENTIALS")] = None
    access_token: Annotated[_Credential, _belongs_in("GOOGLE_OAUTH_ACCESS_TOKEN")] = None


class S3State(_AwsLogin):
    bucket: _Bucket
    region: NonEmptyText
    prefix: _Prefix = ""
    kms_key_id: NonEmptyText | None = None
    endpoint: HttpUrl | None = Field(None, description="The URL of a store that speaks S3.")
    use_path_style: bool | None = Field(
        None, description="Put the bucket in the path, not the host. Default: with an endpoint."
    )
    encrypt: bool = Field(True, description="Have the store encrypt the state.")

    @rule
    def _key_is_used(self) -> Iterator[Problem]:
        if self.kms_key_id and not self.encrypt:
            yield Problem("encrypt", "is false, so kms_key_id would not be used; remove one")


class GcsState(_GoogleLogin):
    bucket: _Bucket
    prefix: _Prefix = ""
    kms_encryption_key: NonEmptyText | None = None


class HttpState(Config):
    address: Annotated[
        HttpUrl, matching(r"[^?#]*", "a URL with no query, as the stack's name is added to it")
    ] = Field(description="Each stack's state is at this URL plus /STACK.")
    lock_path: KnownText = Field("", description="Added to that for locking, such as /lock.")
    lock_method: Literal["LOCK", "POST", "PUT"] = "LOCK"
    unlock_method: Literal["UNLOCK", "DELETE", "POST"] = "UNLOCK"
    username: Annotated[_Credential, _belongs_in("TF_HTTP_USERNAME")] = None
    password: Annotated[_Credential, _belongs_in("TF_HTTP_PASSWORD")] = None


class Backend(Config):
    s3: S3State | None = None
    gcs: GcsState | None = None
    http: HttpState | None = None

    @rule
    def _only_one(self) -> Iterator[Problem]:
        chosen = [kind for kind in type(self).model_fields if getattr(self, kind)]
        for kind in chosen[1:]:
            yield Problem(kind, f"cannot be used together with {chosen[0]}; keep one backend")

    @rule
    def _known_at_synth(self) -> Iterator[Problem]:
        message = "must be written out, as Terraform reads a backend before any variable"
        yield from (Problem(name, message) for name in _settings_with_tokens(self))


def _settings_with_tokens(settings: Config, prefix: str = "") -> Iterator[str]:
    for name, value in settings:
        if isinstance(value, Config):
            yield from _settings_with_tokens(value, f"{prefix}{name}.")
        elif has_token(value):
            yield prefix + name


class AwsSettings(_AwsLogin):
    allowed_account_ids: list[Text] | None = None
    default_tags: _Tags | None = Field(None, description="Tags for all that the provider makes.")

    @rule
    def _role_is_in_an_allowed_account(self) -> Iterator[Problem]:
        account = self.assume_role.account if self.assume_role else None
        allowed = self.allowed_account_ids
        if account and allowed and account not in allowed and not any(map(has_token, allowed)):
            message = f"is in the account {account}, which allowed_account_ids does not list"
            yield Problem("assume_role.role_arn", message)


class GoogleSettings(_GoogleLogin):
    billing_project: NonEmptyText | None = None
    user_project_override: bool | None = None


class KubernetesSettings(Config):
    config_path: NonEmptyText | None = None
    config_context: NonEmptyText | None = None
    token: Annotated[_Credential, _belongs_in("KUBE_TOKEN")] = None
    client_key: Annotated[_Credential, _belongs_in("KUBE_CLIENT_KEY_DATA")] = None


class OpenstackSettings(Config):
    cloud: NonEmptyText | None = None
    auth_url: HttpUrl | None = None
    region: NonEmptyText | None = None
    cacert_file: NonEmptyText | None = None
    password: Annotated[_Credential, _belongs_in("OS_PASSWORD")] = None
    application_credential_secret: Annotated[
        _Credential, _belongs_in("OS_APPLICATION_CREDENTIAL_SECRET")
    ] = None


class ProviderSettings(Config):
    aws: AwsSettings | None = None
    google: GoogleSettings | None = None
    kubernetes: KubernetesSettings | None = None
    openstack: OpenstackSettings | None = None


class StackSettings(Config):
    advice_for_unknown: ClassVar[Mapping[str, str]] = {
        "extends": "it is for cluster files",
        "variables": "in Python, give the input the token of a TerraformVariable",
    }

    backend: Backend | None = Field(None, description="Where state lives. Default: local.")
    providers: ProviderSettings | None = Field(None, description="How providers connect.")
    module: bool = Field(False, description="Write a child module for HCL to call, not a root.")

    @rule
    def _module_leaves_settings_to_its_caller(self) -> Iterator[Problem]:
        message = (
            "is for the calling root to set, as this is a module; "
            "remove it, or set it to null if it is inherited"
        )
        for name in ("backend", "providers"):
            if self.module and getattr(self, name):
                yield Problem(name, message)

    def provider_arguments(self) -> dict[str, dict[str, Any]]:
        return self.providers.model_dump(exclude_none=True) if self.providers else {}
