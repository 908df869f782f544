"""Put planned changes on disk."""

from pinman.apply.write import NotWritten, recover, write_changes

__all__ = ["NotWritten", "recover", "write_changes"]
