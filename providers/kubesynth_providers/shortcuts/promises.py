"""Lets Python go on while Node works, for the calls that make up nearly all of a synth.

Those make a resource, or give a token or nothing. Python never looks inside such a result, and
only hands it back to Node. So it makes up a name for it and does not wait, and promises.js puts
the real result in the place of that name. All other calls are left to jsii, and wait.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import cdktf
import constructs
import jsii
from jsii._kernel import _get_overides, _make_reference_for_native
from jsii._kernel.types import ObjRef

# Making one of these never calls back into Python.
_ELEMENTS = (
    cdktf.TerraformDataSource,
    cdktf.TerraformLocal,
    cdktf.TerraformOutput,
    cdktf.TerraformResource,
    cdktf.TerraformVariable,
)
_SCALARS = {str, int, float, bool, type(None)}
_NO_RESULT = ""
# Members that never change, with their class.
_PLACE_IN_THE_TREE = {"node": constructs.Construct, "id": constructs.Node, "path": constructs.Node}
_get_once = functools.cache(jsii.kernel.get)


def make_promises(post: Callable[[dict[str, Any]], None]) -> None:
    """`post` sends a request to Node, and returns at once."""
    calls = _Calls(post)
    vars(jsii).update(
        create=calls.create, get=calls.get, invoke=calls.invoke, sinvoke=calls.sinvoke
    )


class _Calls:
    """Each method stands in for jsii's function of the same name."""

    def __init__(self, post: Callable[[dict[str, Any]], None]) -> None:
        self._post = post
        # Shaped like a token, so that a name is taken for one, and no user's text is like it.
        self._names = (f"${{TfToken[promised.{number}]}}" for number in itertools.count())
        # For a token of any other element, Node would first ask Python for the element's address.
        self._with_address: set[str] = set()

    def create(self, kind: Any, made: Any, arguments: list[Any] | None = None) -> None:
        if not _is_plain_element(kind):
            jsii.kernel.create(kind, made, arguments)
            return
        name = self._promise("create", fqn=kind.__jsii_type__, args=_encoded(arguments))
        made.__jsii_ref__ = ObjRef(name)

    def get(self, target: Any, name: str) -> Any:
        if name in _text_members(target.__class__) and self._has_address(target):
            return self._promise("get", objref=_reference(target), property=name)
        if isinstance(target, _PLACE_IN_THE_TREE.get(name, ())):
            return _get_once(target, name)
        return jsii.kernel.get(target, name)

    def invoke(self, target: Any, method: str, arguments: list[Any] | None = None) -> Any:
        if method == "overrideLogicalId":
            self._with_address.add(target.__jsii_ref__.ref)
        is_void = method in ("addOverride", "overrideLogicalId")
        if is_void or (method == "getStringAttribute" and self._has_address(target)):
            request = {"objref": _reference(target), "method": method, "args": _encoded(arguments)}
            return self._promise("invoke", has_result=not is_void, **request) or None
        return jsii.kernel.invoke(target, method, arguments)

    def sinvoke(self, kind: Any, method: str, arguments: list[Any] | None = None) -> Any:
        if kind is cdktf.Fn and method in _text_members(cdktf.FnGenerated):
            return self._promise("sinvoke", fqn="cdktf.Fn", method=method, args=_encoded(arguments))
        return jsii.kernel.sinvoke(kind, method, arguments)

    def _has_address(self, element: Any) -> bool:
        return element.__jsii_ref__.ref in self._with_address

    def _promise(self, api: str, *, has_result: bool = True, **request: Any) -> str:
        name = next(self._names) if has_result else _NO_RESULT
        self._post({"promise": name, "api": api, **request})
        return name


@functools.cache
def _is_plain_element(kind: Any) -> bool:
    """Node must hand back the very object if Python overrides any of its members."""
    return issubclass(kind, _ELEMENTS) and not _get_overides(kind, kind.__new__(kind))


@functools.cache
def _text_members(kind: type) -> set[str]:
    """Node's names for the class's own members that always give text.

    On an element those are its attributes, and on `Fn` its functions. Each gives a new token.
    """
    functions = (getattr(member, "fget", member) for member in vars(kind).values())
    return {
        function.__jsii_name__
        for function in functions
        if hasattr(function, "__jsii_name__") and _returns(function) is str
    } - {"terraformResourceType"}  # the only one that is plain text


def _returns(function: Any) -> object:
    return getattr(function, "__wrapped__", function).__annotations__.get("return")


def _reference(target: Any) -> dict[str, str]:
    return {"$jsii.byref": target.__jsii_ref__.ref}


def _encoded(value: Any) -> Any:
    """As jsii would encode it, but without each field of a struct that is not set."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is list:
        return [_encoded(item) for item in value]
    if kind is dict:
        return {"$jsii.map": {key: _encoded(item) for key, item in value.items()}}
    if (names := getattr(kind, "__jsii_name_mapping__", None)) and value._values:
        fields = {names[name]: _encoded(item) for name, item in value._values.items()}
        return {"$jsii.struct": {"fqn": kind.__jsii_type__, "data": fields}}
    return _make_reference_for_native(jsii.kernel, value)
