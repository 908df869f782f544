"""Remembering values by their text must change nothing that a parse gives."""

import random
from pathlib import Path

from pinman import hcl
from pinman.hcl import parser
from tests.support.mutants import mutate

GRAMMAR = (Path(__file__).parents[1] / "data" / "grammar.tf").read_text()
LONG = [
    "a {\n  b = f({\n    c = [1]\n\n  })\n  d = <<-E\n    ${x}\n    E\n  e = g(1) # note\n}\n",
    "a {\n  b = f(\n  1\n  )\n  c = [\n    h(1)\n  ] ? 1 : [\n  ]\n  b = f(1)\n}\n",
    "b = /* why */ f(1)\nc = f(1) /*\n  more\n) */\nd = <<E\n${<<E\nx\nE\n}\nE\n",
]


def outline(block):
    spans = {name: block.span(name) for name in block.found}
    return block.type, block.labels, block.start, block.end, spans, list(map(outline, block.blocks))


def parsed(texts):
    return [(outline(each.body), each.diagnostics) for each in map(hcl.parse, texts)]


def test_spans_and_diagnostics_are_those_of_the_full_grammar(monkeypatch):
    rng = random.Random(3)
    seeds = [*LONG * 5, *(text.replace("\n", "\r\n") for text in LONG), *GRAMMAR.split("\n\n")]
    texts = [*seeds, *(mutate(rng.choice(seeds), rng) for _ in range(3000))]
    remembering = parsed(texts)
    monkeypatch.setattr(parser, "whole_argument", lambda text, start: None)
    assert parsed(texts) == remembering
