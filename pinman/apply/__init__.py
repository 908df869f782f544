"""Put planned changes on disk."""

from pinman.apply.write import NotWritten, write_changes

__all__ = ["NotWritten", "write_changes"]
