"""Which files of a directory are read, and which text is valid."""

import json

from tests.agreement.cases import (
    Link,
    block,
    call,
    cases,
    check,
    entries,
    pins,
    use,
    use_json,
)
from tests.agreement.outcomes import STOPS

BAD = "not { valid"
A = use("a")
CASES = {
    "both syntaxes, directly in the directory": (
        {"a.tf": A, "b.tf.json": use_json("b"), "sub/c.tf": use("c")},
        "a 3.0.0; b 3.0.0",
    ),
    "names that are skipped": (
        {"a.tf": A}
        | dict.fromkeys(
            ["b.TF", "b.tf.JSON", ".b.tf", "b.tf~", "#b.tf#", "dir.tf/b.txt", "b.json"], BAD
        ),
        "a 3.0.0",
    ),
    "odd names that are read": (
        {"#a.tf": A, "_b.tf": use("b"), "c d.x.tf": use("c")},
        "a 3.0.0; b 3.0.0; c 3.0.0",
    ),
    "only OpenTofu reads .tofu": (
        {"a.tf": A, "b.tofu": use("b"), "c.tofu.json": use_json("c")},
        "a 3.0.0",
        "a 3.0.0; b 3.0.0; c 3.0.0",
    ),
    "a hidden file is not parsed": ({"x.tf": BAD, "x.tofu": A}, STOPS, "a 3.0.0"),
    ".tofu.json hides .tf.json": (
        {"x.tf.json": use_json("a"), "x.tofu.json": use_json("b")},
        "a 3.0.0",
        "b 3.0.0",
    ),
    "hiding does not cross syntaxes": (
        {
            "x.tf.json": use_json("a"),
            "x.tofu": use("b"),
            "y.tf": use("c"),
            "y.tofu.json": use_json("d"),
        },
        "a 3.0.0; c 3.0.0",
        "a 3.0.0; b 3.0.0; c 3.0.0; d 3.0.0",
    ),
    "a directory named .tofu hides nothing": ({"x.tf": A, "x.tofu/keep": ""}, "a 3.0.0"),
    "a symlink is read under its own name": (
        {
            "main.tf": pins(a="< 3"),
            "override.tf": Link("../pins.txt"),
            "../pins.txt": pins(a="< 2"),
        },
        "a 1.0.0 (< 2.0.0)",
    ),
    "a symlinked file calls from where the link is": (
        {
            "main.tf": Link("../x/main.tf"),
            "../x/main.tf": call("./m"),
            "m/a.tf": A,
            "../x/m/b.tf": use("b"),
        },
        "a 3.0.0",
    ),
    "one file under two names": ({"x.tf": pins(a="< 3"), "y.tf": Link("x.tf")}, STOPS),
    "a dangling symlink": ({"a.tf": A, "x.tf": Link("nowhere")}, STOPS),
    "an editor's dangling lock file": ({"a.tf": A, ".#a.tf": Link("nowhere")}, "a 3.0.0"),
    "a symlink to a directory": ({"a.tf": A, "x.tf": Link("sub"), "sub/keep": ""}, STOPS),
    "a symlink to itself": ({"a.tf": A, "x.tf": Link("x.tf")}, STOPS),
    "a symlinked module calls from its target": (
        {
            "main.tf": call("./m"),
            "m": Link("../x/m"),
            "../x/m/main.tf": call("../n"),
            "../x/n/a.tf": A,
            "n/b.tf": use("b"),
        },
        "a 3.0.0",
    ),
    "a source is cleaned before symlinks are followed": (
        {
            "main.tf": call("./m/../n"),
            "m": Link("../x/m"),
            "../x/m/keep": "",
            "../x/n/a.tf": A,
            "n/b.tf": use("b"),
        },
        "b 3.0.0",
    ),
    "a module with no configuration": ({"main.tf": A + call("./m"), "m/README.md": ""}, "a 3.0.0"),
    "two arguments on one line": (A + 'variable "x" { type = string  default = 1 }', STOPS),
    "the same with a comma": (A + 'variable "x" { type = string, default = 1 }', STOPS),
    "the same with a semicolon": (A + 'variable "x" { type = string; default = 1 }', STOPS),
    "a semicolon ends a line": (A + block('variable "x"', "default = 1;"), STOPS),
    "nested blocks on one line": ("terraform { required_providers { a = {} } }", STOPS),
    "an object with no comma": (entries('a = { source = "a" version = "1" }'), STOPS),
    "a brace on the last argument's line": (A + 'variable "x" {\n  default = 1 }\n', STOPS),
    "files as editors save them": (
        {
            "a.tf": "\ufeff" + A,
            "b.tf": pins(b="< 3").replace("\n", "\r\n"),
            "c.tf": "resource c_x x {}",
            "d.tf": b"# caf\xe9\n" + use("d").encode(),
            "empty.tf": "",
        },
        "a 3.0.0; b 2.0.0 (< 3.0.0); c 3.0.0; d 3.0.0",
    ),
    "a BOM in JSON": ({"a.tf.json": "\ufeff" + use_json("a")}, STOPS),
    "CR alone": (pins(a="< 3").replace("\n", "\r"), STOPS),
    "UTF-16": ({"a.tf": A.encode("utf-16")}, STOPS),
    "an empty JSON file": ({"a.tf": A, "b.tf.json": ""}, STOPS),
    "JSON arrays, comments and repeats": (
        {
            "a.tf.json": """{"//": "note", "resource": [{"a_x": [{"x": [{"//": "note"}]}]}],
            "resource": {"b_x": {"x": {}}},
            "terraform": [{"required_providers": [{"//": "note", "c": {"version": "< 3"}}]}]}"""
        },
        "a 3.0.0; b 3.0.0; c 2.0.0 (< 3.0.0)",
    ),
    "JSON forms of references": (
        {
            "a.tf.json": json.dumps(
                {
                    "provider": {"a": [{}, {"alias": "x", "version": "< 3"}]},
                    "resource": {"z_x": {"x": {"provider": "b.y"}}},
                    "check": {
                        "k": {
                            "data": {"c_x": {"x": {}}},
                            "assert": {"condition": "${data.c_x.x.ok}", "error_message": "no"},
                        }
                    },
                    "import": [{"to": "d_x.x", "id": "1"}],
                }
            )
        },
        "a 2.0.0 (< 3.0.0); b 3.0.0; c 3.0.0; d 3.0.0",
    ),
}


@cases(CASES)
def test_agrees(engine, files, outcome, registry, tmp_path):
    check(registry, tmp_path, engine, files, outcome)
