"""The base of every config: frozen, closed to unknown fields, and reporting every mistake."""

import functools
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from constructs_lib.model.errors import Problem, printable, suggest
from constructs_lib.model.secrets import SECRET_ERROR
from constructs_lib.model.secrets_policy.redaction import HIDDEN, may_be_secret
from constructs_lib.model.secrets_policy.search import find_secrets
from constructs_lib.model.secrets_policy.shapes import has_private_key
from constructs_lib.model.tokens import SECRET_PREFIX
from constructs_lib.model.unwritable import unwritable

_Rule = TypeVar("_Rule", bound=Callable[[Any], Iterator[Problem]])
_EXPLAINED = "problem"
_LONGEST_ECHO = 100
_SHORT = 5
_NAME = re.compile(r"[a-z_]+")
_Mistake = tuple[tuple[str | int, ...], str]


def rule(method: _Rule) -> _Rule:
    """Mark a method that yields a `Problem` for each conflict between fields.

    Unlike a pydantic model validator, it also runs when other fields are invalid. It stops
    quietly if it reads one of those. So check single fields through their types, not with
    `field_validator`.
    """
    vars(method)["is_rule"] = True
    return method


class Config(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        # A run pays only for the configs that it uses.
        defer_build=True,
    )

    # Names that other revisions of the original module take, each with what to do instead.
    advice_for_unknown: ClassVar[Mapping[str, str]] = {}

    @model_validator(mode="wrap")
    @classmethod
    def _report_everything(
        cls, given: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        if isinstance(given, Mapping):
            # As in Terraform, null means unset.
            given = {
                name: value
                for name, value in given.items()
                if value is not None or name not in cls.model_fields
            }
        try:
            config = handler(given)
        except ValidationError as failure:
            errors = [(error["loc"], cls._explain(error)) for error in failure.errors()]
            if isinstance(given, Mapping):
                errors += cls._valid_part(given, info.context)._mistakes(is_whole=False)
        else:
            errors = config._mistakes(is_whole=True)
            if not errors:
                return config
        secrets = [finding.value for finding in find_secrets(given)]
        details = [_error(location, message, secrets) for location, message in errors]
        raise ValidationError.from_exception_data(cls.__name__, details, hide_input=True)

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """Inner configs first, or pydantic would build each again for every field that has one."""
        for field in cls.model_fields.values():
            if inner := nested_config(field.annotation):
                inner.model_rebuild()
        return super().model_rebuild(**options)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Unlike pydantic's own, this checks the result."""
        copy = super().model_copy(deep=deep)
        if not update:
            return copy
        given = {name: getattr(copy, name) for name in copy.model_fields_set}
        return self.model_validate({**given, **update})

    def _mistakes(self, *, is_whole: bool) -> list[_Mistake]:
        """What the fields' types let through: values that cannot be written, and broken rules."""
        given = {name: value for name, value in vars(self).items() if name in self.model_fields_set}
        mistakes = [each for name, value in given.items() for each in unwritable(name, value)]
        checked = self
        if mistakes:
            # A rule's message could repeat the secret.
            checked, is_whole = self.model_copy(), False
            for location, _ in mistakes:
                vars(checked).pop(str(location[0]), None)
        for check in self._rules():
            with nullcontext() if is_whole else suppress(AttributeError):
                mistakes.extend((tuple(it.field.split(".")), it.message) for it in check(checked))
        return mistakes

    @classmethod
    @functools.cache
    def _rules(cls) -> list[Callable[[Any], Iterator[Problem]]]:
        members = {name: item for base in reversed(cls.mro()) for name, item in vars(base).items()}
        return [item for item in members.values() if "is_rule" in getattr(item, "__dict__", ())]

    @classmethod
    def _valid_part(cls, given: Mapping[str, Any], context: Any) -> Self:
        """A config that lacks the attributes whose values were refused."""
        config = cast(Self, cls.model_construct())
        for name in given.keys() & cls.model_fields.keys():
            vars(config).pop(name, None)
            config.model_fields_set.add(name)
            with suppress(ValidationError):
                vars(config)[name] = cls._checker(name).validate_python(
                    given[name], context=context
                )
        return config

    @classmethod
    @functools.cache
    def _checker(cls, name: str) -> TypeAdapter[Any]:
        field = cls.model_fields[name]
        return TypeAdapter(Annotated[field.annotation, None, *field.metadata])  # type: ignore[arg-type]

    @classmethod
    def _explain(cls, error: ErrorDetails) -> str:
        kind, value = error["type"], error["input"]
        if kind in (_EXPLAINED, SECRET_ERROR):
            return error["msg"]
        if kind == "extra_forbidden":
            # The value stays out: under a misspelt name it may be a secret.
            name = str(error["loc"][-1])
            advice = cls.advice_for_unknown.get(name) or suggest(name, cls.model_fields)
            return f"is not a known input; {advice}"
        if kind == "missing":
            description = cls.model_fields[str(error["loc"][-1])].description
            return f"is required. {description or ''}".strip()
        if kind == "model_type":
            return f"must be an object with some of {', '.join(cls.model_fields)}"
        message = error["msg"].removeprefix("Value error, ")
        message = re.sub(r"^\w+ should ", "must ", message).split(", unable to")[0]
        return f"{message.removesuffix(' after validation')} (got {_describe(value)})"


def nested_config(annotation: Any) -> type[Config] | None:
    """The config that a field holds, alone or in a list or map."""
    if isinstance(annotation, type) and issubclass(annotation, Config):
        return annotation
    return next(filter(None, map(nested_config, get_args(annotation))), None)


def _describe(value: object) -> str:
    """The value as the user wrote it, unless it may be a secret or is large enough to hide one."""
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if isinstance(value, str) and has_private_key(value):
        return "text that holds a private key"
    if isinstance(value, str) and (len(value) > _LONGEST_ECHO or may_be_secret(value)):
        return f"{len(value)} characters of text"
    return getattr(value, "spelling", None) or json.dumps(value, default=repr, ensure_ascii=False)


def _error(location: tuple[str | int, ...], message: str, secrets: list[str]) -> InitErrorDetails:
    """`secrets` are those of the whole input. A field's own check may have quoted one."""

    def shown(text: str) -> str:
        for secret in secrets:
            # A shorter one would match parts of ordinary words.
            whole = re.escape(secret) if len(secret) > _SHORT else rf"\b{re.escape(secret)}\b"
            text = re.sub(whole, HIDDEN, text) if secret in text else text
        return printable(text)

    # A key that holds a secret is hidden. A plain name stays, even if some secret equals it.
    keys = (
        shown(key) if isinstance(key, str) and not _NAME.fullmatch(key) else key for key in location
    )
    # The refusal of a secret quotes none, and must stay whole when the password is "secret".
    message = printable(message) if SECRET_PREFIX in message else shown(message)
    problem = PydanticCustomError(_EXPLAINED, "{message}", {"message": message})
    return InitErrorDetails(type=problem, loc=tuple(keys), input=None)
