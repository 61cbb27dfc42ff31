"""What a cluster must have to itself, such as its name within an account."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """Two clusters of one module clash if a claim of each has the same `what` and `place`."""

    # The input to change.
    field: str
    # Follows "makes", as in "makes the DNS records of example.com".
    what: str
    # All else that tells two such things apart.
    place: tuple[str | None, ...]
    advice: str
    # Two claims that are only possible do not clash with each other.
    is_certain: bool = True


def snapshot_folder(field: str, endpoint: str | None, bucket: str, folder: str) -> Claim:
    """Two clusters in one folder would prune and restore each other's snapshots."""
    what = f"snapshots in the folder {folder.strip('/')} of the bucket {bucket}"
    return Claim(field, what, ((endpoint or "").rstrip("/"),), "give each its own folder")
