"""A second core loads the later half of a large estate while the first loads the earlier half."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence

import msgspec

from pinman.workspace.files import Disk
from pinman.workspace.loader import Loaded, Loader

LARGE = 400
"""The number of directories from which a second process pays for itself."""


def sharing_the_work(
    paths: Sequence[str], loader: Loader, disk: Disk, load: Callable[[str], object]
) -> Iterator[str]:
    """Give `paths` in order, and fill the loader before the later half.

    This only ever saves time: whatever the other process does not deliver is loaded here.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if len(paths) < LARGE or loader.contents or not can_fork or len(os.sched_getaffinity(0)) < 2:
        return iter(paths)
    half = len(paths) // 2
    try:
        handover = tempfile.TemporaryFile()  # noqa: SIM115 - `in_order` closes it
        child = os.fork()
    except OSError:
        return iter(paths)
    if not child:
        try:
            for path in paths[half:]:
                load(path)
            handover.write(msgspec.msgpack.encode(loader.export()))
            handover.flush()
            os._exit(0)
        finally:
            os._exit(1)

    def in_order() -> Iterator[str]:
        with handover:
            yield from paths[:half]
            if os.waitpid(child, 0)[1] == 0:
                handover.seek(0)
                loader.adopt(disk, msgspec.msgpack.decode(handover.read(), type=Loaded))
        yield from paths[half:]

    return in_order()
