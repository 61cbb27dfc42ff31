"""What a module builds with. All that passes through here gets its address and stays text."""

import functools
import hashlib
import re
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from cdktf import (
    DefaultTokenResolver,
    StringConcat,
    TerraformElement,
    TerraformLocal,
    TerraformOutput,
    TerraformStack,
    TerraformVariable,
    Tokenization,
)
from constructs import Construct
from pydantic import SecretStr

from constructs_lib.core.addresses import identifier
from constructs_lib.core.output_check import refuse_secrets
from constructs_lib.core.publish import FILES_FOLDER
from constructs_lib.core.side_files import Renderer
from constructs_lib.core.stand_ins import SENSITIVE_VARIABLE, file_token, stand_ins_of
from constructs_lib.core.synthesis import managed
from constructs_lib.core.text import Expression, as_text, texts_in
from constructs_lib.model.documents.writers import write_json, write_yaml
from constructs_lib.model.secrets import why_withheld
from constructs_lib.model.tokens import DEPLOY_SECRET, has_token, variable_of
from kubesynth_providers.spec import Provider

# The id of the construct that a cluster file becomes.
MAIN_ID = "cluster"

_Arguments = ParamSpec("_Arguments")
_Element = TypeVar("_Element", bound=TerraformElement)
_LONGEST_VARIABLE_NAME = 60
_LONGEST_FILE_NAME = 200


class ModuleScope:
    """One module's part of a stack.

    Names start with the module's own id and ignore the constructs around it, so that wrapping
    a module in another construct moves nothing.
    """

    def __init__(self, construct: Construct, *, export_outputs: bool = True) -> None:
        node = construct.node
        self.construct = construct
        self.id = node.id
        self.stack = TerraformStack.of(construct)
        self._path = node.path
        self._export_outputs = export_outputs
        self._managed = managed(self.stack)
        self._managed.addresses.claim("module", identifier(self.id).lower(), self._path)
        self._stand_ins = stand_ins_of(self._managed)
        self._secrets: dict[str, str] = {}

    def use_provider(self, provider: Provider, **arguments: Any) -> None:
        self._managed.providers.require(provider)
        self._managed.providers.configure(provider.name, arguments)

    def add(
        self,
        kind: Callable[Concatenate[Construct, str, _Arguments], _Element],
        name: str,
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Element:
        """Make a resource at `<type>.<module id>_<name>`. Strings in its arguments stay text."""
        return self._add(kind, identifier(self.id, name), name, *args, **kwargs)

    def local(self, name: str, value: Any) -> str:
        """A token for any text, data or `Expression`.

        CDKTF's `Fn` damages quotes and backslashes in its arguments, but not in these tokens.
        """
        token = self.add(TerraformLocal, name, value).as_string
        self._stand_ins.token_names[token] = _variable_name(name)
        return token

    def file(self, path: str, content: str) -> str:
        """Write text as a side file, and give a token for its content.

        In another stack the token is an error: put it in a `local` before users see it.
        """
        refuse_secrets(f"{self._path}/{path}", content)
        renderer = Renderer(self._name_token)
        return self._side_file(path, renderer.text(path, content), renderer.values)

    def data_file(self, path: str, *documents: Any) -> str:
        """Write data as a side file: JSON if the path ends in .json, otherwise YAML."""
        for document in documents:
            refuse_secrets(f"{self._path}/{path}", document)
        renderer = Renderer(self._name_token)
        serialize = write_json if path.endswith(".json") else write_yaml
        return self._side_file(path, renderer.data(serialize, documents), renderer.values)

    def secret(self, name: str, given: SecretStr | None = None) -> str:
        """A token for a secret input. Unless the user gave a token, it is a sensitive variable."""
        if given is not None and has_token(given.get_secret_value()):
            return given.get_secret_value()
        if name not in self._secrets:
            variable = identifier("" if self.id == MAIN_ID else self.id, name)
            self._secrets[name] = self._add(
                TerraformVariable, variable, name, **SENSITIVE_VARIABLE
            ).string_value
            if given is not None:
                print(
                    f"{self._managed.name}: {name} is a secret and is not written to the "
                    f"output; {self._stand_ins.how_to_set([variable])}.{why_withheld(given)}"
                )
        return self._secrets[name]

    def output(self, name: str, value: Any, *, sensitive: bool = False) -> None:
        """Export under exactly this name. If two modules use it, each gets its id in front."""
        if not self._export_outputs:
            return
        qualified = identifier(self.id, name)
        shared = self._managed.outputs.get(name)
        if shared:
            first, first_qualified = shared
            first.override_logical_id(first_qualified)
        output = self._add(
            TerraformOutput,
            qualified if shared else name,
            name,
            value=value,
            sensitive=sensitive or None,
        )
        self._managed.outputs.setdefault(name, (output, qualified))

    def _add(
        self, kind: Callable[..., _Element], address: str, name: str, /, *args: Any, **kwargs: Any
    ) -> _Element:
        self._managed.addresses.claim(kind.__name__, address, f"{self._path}/{name}")
        for text in texts_in([args, kwargs]):
            refuse_secrets(f"{self._path}/{name}", text)
        child_id = address if kind is TerraformOutput else f"{kind.__name__}.{address}"
        element = kind(self.construct, child_id, *as_text(args), **as_text(kwargs))
        element.override_logical_id(address)
        return element

    def _side_file(self, path: str, content: str, values: dict[str, str]) -> str:
        if not re.fullmatch(r"[\w.@+-]+(/[\w.@+-]+)*", path) or {".", ".."} & {*path.split("/")}:
            raise ValueError(f"{path!r} is not a plain relative path")
        stored = f"{identifier(self.id)}/{'/'.join(map(_short_enough, path.split('/')))}"
        # Lower case, because some file systems would take two spellings for one file.
        self._managed.addresses.claim("file", stored.lower(), f"{self._path}/{path}")
        self._managed.side_files[stored] = content
        if not values:
            token = file_token(stored, content)
            self._stand_ins.token_names[token] = _variable_name(path)
            return token
        name = f"{path}_values"
        self.add(TerraformLocal, name, values)
        call = f'templatefile("{FILES_FOLDER}/{stored}", local.{identifier(self.id, name)})'
        return self.local(path, Expression(call))

    def _name_token(self, token: str) -> str:
        """Name a template's variable after the reference behind it."""
        if DEPLOY_SECRET.fullmatch(token):
            return _variable_name(f"var_{variable_of(token)}")
        names = self._stand_ins.token_names
        if token not in names:
            source = Tokenization.resolve(token, resolver=_resolver(), scope=self.construct)
            names[token] = _variable_name(str(source).replace("local.", ""))
        return names[token]


def _short_enough(name: str) -> str:
    """File systems take 255 bytes. The end has the extension, and the digest keeps names apart."""
    if len(name.encode()) <= _LONGEST_FILE_NAME:
        return name
    return f"{hashlib.sha256(name.encode()).hexdigest()[:8]}-{name[-40:]}"


@functools.cache
def _resolver() -> DefaultTokenResolver:
    return DefaultTokenResolver(StringConcat())


def _variable_name(source: str) -> str:
    words = "_".join(re.findall("[A-Za-z0-9]+", source))[:_LONGEST_VARIABLE_NAME]
    is_keyword = words in ("", "true", "false", "null", "for", "if")
    return f"_{words}" if is_keyword else identifier(words)
