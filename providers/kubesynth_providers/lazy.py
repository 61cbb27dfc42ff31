"""Makes the prebuilt bindings load one resource at a time, in Python and in Node.

As shipped, importing a binding loads every resource of its provider on both sides.
"""

import atexit
import functools
import importlib
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from kubesynth_providers.import_hook import use_loader

# Whether lazy_index.js runs in Node. Our own start of Node preloads it.
node_is_hooked = False


def install() -> None:
    """Load lazily every binding that is imported from now on, by us or by the user."""
    use_loader(r"cdktf_cdktf_provider_[^.]*", _BindingLoader)


def load_submodule(package: str, name: str) -> ModuleType:
    """The `__getattr__` of a binding package, and of the file that stands for it here."""
    qualified = f"{package}.{name}"
    if not name.startswith("__"):
        try:
            return importlib.import_module(qualified)
        except ModuleNotFoundError as error:
            if error.name != qualified:
                raise
    raise AttributeError(f"module {package!r} has no attribute {name!r}")


class _BindingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """Stand in for the binding's `__init__.py`, which imports every submodule."""
        if not node_is_hooked:
            _hook_node()
        folders = Path(self.path).parent.glob("[a-z]*")

        @functools.cache
        def submodules() -> list[str]:
            return sorted(folder.name for folder in folders if folder.is_dir())

        def attribute(name: str) -> object:
            return submodules() if name == "__all__" else load_submodule(module.__name__, name)

        vars(module).update(__getattr__=attribute, __dir__=submodules)


@functools.cache
def _hook_node() -> None:
    """Run lazy_index.js inside jsii's Node process.

    It goes in as a jsii assembly with no types. Unlike a preload through NODE_OPTIONS, that
    works after `import cdktf` has started the process, and leaves the environment alone.
    """
    import io
    import json
    import tarfile
    import tempfile

    import jsii

    identity = {"name": "kubesynth-lazy-index", "version": "1.0.0"}
    assembly = identity | {"schema": "jsii/0.10.0", "jsiiVersion": "5.0.0", "types": {}}
    contents = {
        "package.json": json.dumps(identity).encode(),
        ".jsii": json.dumps(assembly).encode(),
        "index.js": Path(__file__).with_name("lazy_index.js").read_bytes(),
    }
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)  # not sooner, as Node may still be on its way there
    tarball = Path(folder.name, "hook.tar")
    # jsii caches by content, so the archive carries no time stamps.
    with tarfile.open(tarball, "w") as archive:
        for name, content in contents.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    jsii.kernel.load(identity["name"], identity["version"], str(tarball))
