"""Gives a stack each provider that its modules need, once, unless the user made their own."""

from typing import Any

from cdktf import TerraformStack

from constructs_lib.core.text import as_text
from constructs_lib.model.errors import InputError, Problem
from constructs_lib.model.tokens import has_token
from kubesynth_providers.spec import Provider


class ProviderNeeds:
    def __init__(self, stack: TerraformStack) -> None:
        self._stack = stack
        self._providers: dict[str, Provider] = {}
        self._versions: dict[str, list[str]] = {}
        self._arguments: dict[str, dict[str, Any]] = {}
        self._is_up_to_date = True

    def require(self, provider: Provider) -> None:
        self._is_up_to_date = False
        self._providers[provider.name] = provider
        versions = self._versions.setdefault(provider.name, [])
        if provider.versions not in versions:
            versions.append(provider.versions)
            # The bindings would write a short source and one exact version.
            self._stack.add_override(
                f"terraform.required_providers.{provider.name}",
                {"source": provider.source, "version": ", ".join(versions)},
            )

    def configure(self, name: str, arguments: dict[str, Any]) -> None:
        self._is_up_to_date = False
        settled = self._arguments.setdefault(name, {})
        for key, value in as_text(arguments).items():
            self._check_same(name, key, settled.setdefault(key, value), value)

    def create(self) -> None:
        """Runs at synth, since the user's own provider may come after our constructs."""
        if self._is_up_to_date:
            return
        existing = {
            provider.terraform_resource_type: provider
            for provider in self._stack.all_providers()
            if not provider.alias
        }
        for name in self._arguments.keys() - self._providers.keys() - existing.keys():
            raise InputError(Problem(f"providers.{name}", "is set, but the stack does not use it"))
        for name in self._providers.keys() - existing.keys():
            arguments = self._arguments.get(name, {})
            self._providers[name].load_class()(self._stack, f"{name}-provider", **arguments)
        for name, provider in existing.items():
            for key, value in self._arguments.get(name, {}).items():
                present = getattr(provider, key)
                if present is None:
                    setattr(provider, key, value)
                elif isinstance(value, str) and value:
                    self._check_same(name, key, present, value)
        if any(has_token(repr(arguments)) for arguments in self._arguments.values()):
            self._stack.prepare_stack()  # wires up tokens that come from other stacks
        self._is_up_to_date = True

    def _check_same(self, name: str, key: str, present: Any, wanted: Any) -> None:
        if present != wanted and not has_token(present) and not has_token(wanted):
            message = (
                f"needs the {name} provider's {key} to be both {present!r} and {wanted!r}; "
                "make them agree, or use two stacks"
            )
            raise InputError(Problem(self._stack.node.id, message))
