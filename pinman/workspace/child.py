"""A forked process that sends messages, which its parent takes without ever waiting."""

import os
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

_HEADER = 8


def has_spare_core() -> bool:
    # With another thread running, the child could inherit a lock that nobody will release.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return can_fork and len(os.sched_getaffinity(0)) > 1


class Child:
    """Only the child goes through `messages`. If it fails, it just sends no more."""

    def __init__(self, messages: Iterable[bytes]) -> None:
        # A pipe would fill up, and stall the child, while the parent is busy elsewhere.
        self._shared = open(os.memfd_create("pinman"), "r+b")  # noqa: SIM115 - until `close`
        self._offset = 0
        self._pid = os.fork()
        if not self._pid:
            try:
                os.closerange(0, 3)  # whoever reads the parent's output must not wait for this one
                for message in messages:
                    self._shared.writelines((len(message).to_bytes(_HEADER), message))
                    self._shared.flush()
            finally:
                os._exit(0)

    def receive(self) -> bytes | None:
        header = os.pread(self._shared.fileno(), _HEADER, self._offset)
        if len(header) < _HEADER:
            return None
        size = int.from_bytes(header)
        message = os.pread(self._shared.fileno(), size, self._offset + _HEADER)
        if len(message) < size:
            return None
        self._offset += _HEADER + size
        return message

    def close(self) -> None:
        with self._shared, suppress(ProcessLookupError, ChildProcessError):  # SIGCHLD is ignored
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
