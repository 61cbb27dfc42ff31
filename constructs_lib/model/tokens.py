"""Recognises the stand-ins for values that only Terraform will know, without cdktf.

They are CDKTF's tokens, and the deploy-time secrets that users write as `__TF_VAR_name__`.
"""

import re

# Only letters, digits and underscores, which no file format, shell or URL needs escaped.
SECRET_PREFIX = "__TF_VAR_"
DEPLOY_SECRET = re.compile(rf"{SECRET_PREFIX}[A-Za-z][A-Za-z0-9]*+(?:_[A-Za-z0-9]++)*+__")
# Users put this before a value that only looks like a secret. It is dropped from the output.
NOT_SECRET = "__NOT_SECRET__"

# A number token is a float from one of two narrow bands. In a string it shows as its digits.
_NUMBER = r"-(?:1\.88815458\d+e\+289|8\.10956221\d+e\+298)"
CDKTF_TOKEN = re.compile(rf"\$\{{TfToken\[[\w:.-]+\]\}}|{_NUMBER}")
SCALAR_TOKEN = re.compile(rf"({CDKTF_TOKEN.pattern}|{DEPLOY_SECRET.pattern})")
COLLECTION_TOKEN = re.compile(r"[#&]\{TfToken\[[\w:.-]+\]\}")

# Terraform keeps these for the arguments of a module block.
RESERVED_VARIABLES = (
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "locals",
    "providers",
    "source",
    "version",
)


def is_number_token(value: object) -> bool:
    return isinstance(value, float) and re.fullmatch(_NUMBER, repr(value)) is not None


def has_token(value: object) -> bool:
    """Whether a string or number holds something that is not known until apply."""
    if isinstance(value, str):
        # Most text has none, and these are far quicker to look for than the patterns.
        may_have_one = "TfToken[" in value or SECRET_PREFIX in value or "e+2" in value
        return may_have_one and bool(SCALAR_TOKEN.search(value) or COLLECTION_TOKEN.search(value))
    return is_number_token(value)


def stand_in_token(number: int, *, is_number: bool) -> str | float:
    """What a config takes for a token, to check input without Node. It cannot be resolved."""
    return -1.8881545897087626e289 if is_number else f"${{TfToken[variable.{number}]}}"


def variable_of(deploy_secret: str) -> str:
    """`name`, from `__TF_VAR_name__`."""
    return deploy_secret.removeprefix(SECRET_PREFIX).removesuffix("__")


def misspelt_secret(text: str) -> str | None:
    """The complaint about a deploy-time secret that would otherwise reach a node unfilled."""
    if "__tf_var_" not in text.lower():
        return None
    if "__tf_var_" in DEPLOY_SECRET.sub(" ", text).lower():
        return (
            "has a misspelt deploy-time secret; write __TF_VAR_name__, where the name starts with "
            "a letter, and has only letters, digits and single underscores"
        )
    for name in map(variable_of, DEPLOY_SECRET.findall(text)):
        if name in RESERVED_VARIABLES:
            return f"has a deploy-time secret called {name}, which Terraform reserves; rename it"
    return None
