"""Recognises CDKTF's stand-ins for values that only Terraform will know, without cdktf."""

import re

# A number token is a float from one of two narrow bands. In a string it shows as its digits.
_NUMBER = r"-(?:1\.88815458\d+e\+289|8\.10956221\d+e\+298)"
SCALAR_TOKEN = re.compile(rf"(\$\{{TfToken\[[\w:.-]+\]\}}|{_NUMBER})")
COLLECTION_TOKEN = re.compile(r"[#&]\{TfToken\[[\w:.-]+\]\}")


def is_number_token(value: object) -> bool:
    return isinstance(value, float) and re.fullmatch(_NUMBER, repr(value)) is not None


def has_token(value: object) -> bool:
    """Whether a string or number holds something that is not known until apply."""
    if isinstance(value, str):
        return bool(SCALAR_TOKEN.search(value) or COLLECTION_TOKEN.search(value))
    return is_number_token(value)
