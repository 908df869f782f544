"""Small damage to HCL text, and Go's own parser as the judge of the result.

    python -m tests.support.mutants COUNT DIRECTORY...

holds the parser to that judge on mutants of every `.tf` file under the directories.
"""

import random
import sys
from pathlib import Path

import pygohcl

from pinman import hcl

FRAGMENTS = [
    *"{}[]()\"'=,.:;?!<>+-*/%$#\\~&|\n\r\t 01aeé\xa0",
    *("${", "%{", "$${", "~}", "${~", "/*", "*/", "//", "...", "=>", "==", "::", "&&", "\r\n"),
    *("<<E\n", "<<-E\n", "\nE\n", "\\n", "\\u00e9", "\\ud800", ".*", "[*]", ".0", "1e3", " for "),
    *(" in ", " if ", "%{if a}", "%{else}", "%{endif}", "%{for a in b}", "%{endfor}", " = ", "{}"),
]


def mutate(text, rng):
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        # Damage beside punctuation tests the grammar; inside a word it mostly makes another word.
        at = rng.randrange(len(text) + 1)
        while rng.random() < 0.9 and text[at : at + 1].isalpha():
            at += 1
        lines = text.splitlines(keepends=True) or [""]
        line = rng.randrange(len(lines))
        text = rng.choice(
            [
                text[:at] + rng.choice(FRAGMENTS) + text[at:],
                text[:at] + rng.choice(FRAGMENTS) + text[at:],
                text[:at] + rng.choice(FRAGMENTS) + text[at + 1 :],
                text[:at] + text[at + rng.choice((1, 1, 2, 9)) :],
                "".join(lines[:line] + lines[line + 1 :]),
                "".join(lines[: line + 1] + lines[line:]),
                "".join([*lines[:line], lines[line].rstrip("\n"), *lines[line + 1 :]]),
            ]
        )
    return text


def go_accepts(text):
    try:
        pygohcl.loads(text)
    except pygohcl.HCLParseError:
        return False
    except pygohcl.HCLInternalError:
        pass  # it parsed, and could not be turned into JSON
    return True


def compare(texts, count, seed):
    """How many of `count` mutants Go accepts, and those on which pinman says otherwise."""
    rng = random.Random(seed)
    valid, different = 0, []
    for _ in range(count):
        mutant = mutate(rng.choice(texts), rng)
        accepted = go_accepts(mutant)
        valid += accepted
        if accepted == bool(hcl.parse(mutant).diagnostics):
            different.append(mutant)
    return valid, different


if __name__ == "__main__":
    paths = [path for top in sys.argv[2:] for path in Path(top).rglob("*.tf") if path.is_file()]
    distinct = sorted({path.read_text(encoding="utf-8") for path in paths})
    accepted, wrong = compare(distinct, int(sys.argv[1]), seed=1)
    for example in wrong:
        print(repr(example))
    print(f"{len(distinct)} files, {sys.argv[1]} mutants, {accepted} valid, {len(wrong)} differ")
    sys.exit(bool(wrong))
