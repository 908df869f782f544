"""A change to one file, as data."""

from msgspec import Struct


class FileChange(Struct, frozen=True):
    """`path` is relative to the estate, with `/`, and names the real file behind any symlink.

    `before` is None for a new file, and `after` for one to delete.
    """

    path: str
    before: bytes | None
    after: bytes | None
