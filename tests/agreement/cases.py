"""The words in which the tables are written, and the check that each of their cases gets."""

import json
from typing import NamedTuple

import pytest

from pinman.model.engine import Engine
from tests.agreement.outcomes import LOCK, by_engine, by_pinman
from tests.support.files import write
from tests.support.run import report


class Link(NamedTuple):
    target: str


class Differs(NamedTuple):
    """A known difference between the installed engine and pinman. The case's name says why."""

    engine: str
    pinman: str


def cases(table):
    """Parameters from {name: (files, outcome)} or {name: (files, Terraform's, OpenTofu's)}.

    Text for `files` stands for main.tf. `HOST` in a file is the engine's own registry.
    """
    rows = [
        pytest.param(engine, files, outcome, id=f"{name}-{engine}")
        for name, (files, *outcomes) in table.items()
        for engine, outcome in zip(Engine, (outcomes[0], outcomes[-1]), strict=True)
    ]
    return pytest.mark.parametrize(("engine", "files", "outcome"), rows)


def check(registry, folder, engine, files, outcome):
    registry.spec.update(SPEC)
    root = folder / "estate" / "root"
    write(root, {"pinman.toml": f'[workspace]\nroots = ["."]\nengine = "{engine}"\n'})
    for name, content in (files if isinstance(files, dict) else {"main.tf": files}).items():
        if isinstance(content, Link):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).symlink_to(content.target)
        elif isinstance(content, bytes):
            write(root, {name: content})
        else:
            write(root, {name: content.replace("HOST", engine.host)})
    foretold = by_pinman(report(root).directories["."])
    real, printed = by_engine(engine, root)
    expected = outcome if isinstance(outcome, Differs) else Differs(outcome, outcome)
    assert (real, foretold) == expected, f"init: {real}; pinman: {foretold}\n{printed}"


def block(header, *lines):
    return "".join(f"{line}\n" for line in (f"{header} {{", *lines, "}"))


def entries(*lines):
    return block("terraform", block("required_providers", *lines))


def pins(**versions):
    return entries(*(f'{name} = {{ version = "{pin}" }}' for name, pin in versions.items()))


def sources(**addresses):
    return entries(*(f'{name} = {{ source = "{source}" }}' for name, source in addresses.items()))


def engine_pin(constraint):
    return block("terraform", f'required_version = "{constraint}"')


def use(*names):
    return "".join(f'resource "{name}_x" "x" {{}}\n' for name in names)


def use_json(name):
    return json.dumps({"resource": {f"{name}_x": {"x": {}}}})


def call(source, *lines, name="m"):
    return block(f'module "{name}"', f'source = "{source}"', *lines)


def run(source, *lines, name="r"):
    return block(f'run "{name}"', block("module", f'source = "{source}"', *lines))


def locked(name="HOST/hashicorp/a", version="1.0.0", *lines):
    return block(f'provider "{name}"', f'version = "{version}"', *lines)


def with_lock(lock, main='resource "a_x" "x" {}\n'):
    return {"main.tf": main, LOCK: lock}


_RELEASES = ["1.0.0", "2.0.0", "3.0.0"]
SPEC = {
    "providers": {
        **{f"hashicorp/{name}": _RELEASES for name in "abcdef"},
        "acme/a": _RELEASES,
        "acme/b": _RELEASES,
        "hashicorp/pre": ["1.0.0", "2.0.0-rc1"],
        "hashicorp/rare": ["1.0.0", "2.0.0"],
    },
    "platforms_for": {"hashicorp/rare@2.0.0": ["solaris_amd64"]},
    "modules": {
        "acme/net/aws": {
            "1.0.0": {"main.tf": pins(a="< 2"), "sub/main.tf": use("b")},
            "2.0.0": {"main.tf": pins(a="< 3"), "sub/main.tf": use("c") + call("../other")}
            | {"other/main.tf": use("d")},
        },
        "acme/escape/aws": {"1.0.0": {"main.tf": call("../outside")}},
        "acme/tested/aws": {"1.0.0": {"main.tf": use("a"), "x.tftest.hcl": "not valid"}},
    },
}
