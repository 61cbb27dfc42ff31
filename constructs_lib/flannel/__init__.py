"""flannel on an existing cluster, through the Kubernetes provider."""

from typing import TYPE_CHECKING

from constructs_lib.model.exports import lazy_exports

if TYPE_CHECKING:
    from constructs_lib.flannel.config import FlannelConfig
    from constructs_lib.flannel.construct import Flannel
else:
    __getattr__ = lazy_exports(__name__, Flannel="construct", FlannelConfig="config")

__all__ = ["Flannel", "FlannelConfig"]
