"""Arguments, wiring and exit codes."""

import gc
import os
import sys
from contextlib import suppress

from pinman import __version__

_ONLY_READ = (["check"], ["report"], ["roots"])


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # scripts ask this often, and it needs no imports
        print(f"pinman {__version__}")
        return
    if sys.getfilesystemencoding() != "utf-8":
        # The engines find a module by the UTF-8 of its source, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # A run builds millions of small objects and frees few: collecting them costs a fifth of it.
    gc.disable()
    if sys.argv[1:2] in _ONLY_READ:
        from pinman.workspace.ahead import start_early

        # The other imports leave time to parse thousands of files. A wrong guess does no harm.
        with start_early(next(filter(os.path.isdir, sys.argv[2:]), ".")) as _kept_to_the_end:
            code = _run()
    else:
        code = _run()
    _leave(code)


def _run() -> int:
    from pinman.cli.app import app

    try:
        app(prog_name="pinman")
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def _leave(code: int) -> None:
    """At once. Python would first free every object, and wait for each open request."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):  # whoever wrote to it has dealt with that
            stream.flush()
    os._exit(code)
