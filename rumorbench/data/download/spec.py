"""The specification of a dataset archive, and the check for its marker file."""

from pathlib import Path

import msgspec


class Download(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A zip or tar archive that contains a dataset or a part of one.

    Attributes:
        url: The archive's URL.
        sha256: The archive's checksum. Omit it if the publisher may regenerate the archive.
        strip: The number of leading directories to remove from each member's path.
        only: A path prefix, or a tuple of them. Only matching members are extracted.
        nested: Glob patterns of archives inside this one. Each is extracted into its parent directory.
        marker: A glob pattern that matches a path from this archive. Defaults to the dataset's marker, so a dataset
            with several archives needs one for each. If it matches one level deeper, that level is stripped too.

    Example:
        ```python
        Download("https://example.org/claims.zip", only="data/", marker="data/train.csv")
        ```
    """

    url: str
    sha256: str | None = None
    strip: int = 0
    only: str | tuple[str, ...] = ""
    nested: list[str] = []
    marker: str = ""


def has_marker_file(directory: Path, marker: str) -> bool:
    """Return whether the glob `marker` matches a non-hidden path in `directory`. An empty `marker` matches any."""
    return any(not path.name.startswith(".") for path in directory.glob(marker or "*"))
