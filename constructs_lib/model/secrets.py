"""Secret inputs, and how to recognise a key that is about to be written down."""

import base64
import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import SecretStr, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from constructs_lib.model.tokens import has_token

SECRET_ERROR = "secret"

_PEM_KEY = re.compile(r"-----BEGIN(?: |%20)(?:[A-Z0-9]+(?: |%20)){0,3}PRIVATE(?: |%20)KEY")
# Kubeconfigs, Talos configs and data: URLs carry PEM as base64, which then starts like this.
_BASE64_PEM = re.compile(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{38}")


def has_private_key(text: str) -> bool:
    decoded = (base64.b64decode(start).decode("latin-1") for start in _BASE64_PEM.findall(text))
    return any(_PEM_KEY.search(candidate) for candidate in (text, *decoded))


def secret_format(accepts: Callable[[str], object], wanted: str) -> WrapValidator:
    """Check a literal secret, with an error that does not repeat it."""

    def check(value: Any, handler: ValidatorFunctionWrapHandler) -> SecretStr:
        try:
            secret: SecretStr = handler(value)
            if has_token(secret.get_secret_value()) or accepts(secret.get_secret_value()):
                return secret
        except ValueError:
            pass
        raise PydanticCustomError(SECRET_ERROR, "must be {wanted}", {"wanted": wanted})

    return WrapValidator(check)


# Never written out: `ModuleScope.secret` turns a literal into a sensitive Terraform variable.
Secret = Annotated[SecretStr, secret_format(lambda _: True, "a string")]
