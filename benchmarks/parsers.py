"""Show that no parser is worse than linear: `python -m benchmarks.parsers`.

Each fragment is repeated, bare and inside each construct, to two sizes. Sixteen times the text may
take sixteen times as long; a quadratic parser would take 256 times.
"""

import gc
import sys
import time

from tests.support.mutants import FRAGMENTS
from tests.support.parsers import PARSERS

SMALL, FACTOR = 4_000, 16
UNITS = [
    *FRAGMENTS,
    *(
        "a.",
        "a ",
        "a\n",
        "a = 1\n",
        "a {\n}\n",
        "/* ",
        "<<E\n",
        '"a" ',
        "1.",
        "a/",
        "a@",
        "?a=",
        "://",
        "a-",
        ">= 1,",
    ),
    *(
        "module.a[",
        "].",
        "a = <<E\n",
        "=======\n",
        'module "a" {\n source = "./b"\n}\n',
        '{"a":',
        "# pinman: ignore[",
        'variable "a" {\n}\n',
        "a {\n b = f(\n1)\n}\n",
        "a {\nb = <<E\n${<<F\nE\nF\n}\nE\n}\n",
    ),
]
AROUND = {
    "hcl": ["@", "a = @\n", 'a = "@', "a = [@", "a = {@", "a = <<E\n@", "import {\n to = a@\n}\n"],
    "json": ["@", '{"import": {"to": "@"}}'],
    "constraint": ["@", "1@", "1.0.0-@"],
    "source": ["@", "git::https://@", "a/b/@"],
    "lock": ['provider "@'],
    "cli config": ["@", "a = @"],
}


def seconds(parser, text):
    start = time.process_time()
    parser(text)
    return time.process_time() - start


def main():
    gc.disable()
    worst_of_all = 0.0
    for name, parser in PARSERS.items():
        worst = (0.0, "")
        for around in AROUND[name]:
            for unit in UNITS:
                texts = (
                    around.replace("@", unit * (n // len(unit))) for n in (SMALL, SMALL * FACTOR)
                )
                small, large = (seconds(parser, text) for text in texts)
                # Below a few milliseconds the clock's noise is larger than the time.
                worst = max(worst, (large / max(small, 0.005), f"{unit!r} in {around!r}"))
        print(f"{name:12} at worst {worst[0]:5.1f} times as long for {FACTOR} times {worst[1]}")
        worst_of_all = max(worst_of_all, worst[0])
    return worst_of_all > 3 * FACTOR


if __name__ == "__main__":
    sys.exit(main())
