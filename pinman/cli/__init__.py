"""Arguments, wiring and exit codes."""

import os
import sys

from pinman import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # scripts ask this often, and it needs no imports
        print(f"pinman {__version__}")
        return
    if sys.getfilesystemencoding() != "utf-8":
        # The engines find a module by the UTF-8 of its source, whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    import gc

    from pinman.cli.app import app
    from pinman.cli.output import Exit

    # A run builds millions of small objects and frees few: collecting them costs a fifth of it.
    gc.disable()
    try:
        app(prog_name="pinman")
    except SystemExit as end:
        if end.code == Exit.INTERRUPTED:  # Python would wait for each open request to time out
            os._exit(end.code)
        gc.freeze()  # or Python would collect everything once more on its way out
        raise
