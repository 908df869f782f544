"""Seeded estates, with the registry and the git repositories that they need.

    with generated(tmp_path, registry, "opentofu", roots=20, seed=1) as estate:
        for root in estate.roots:
            run_engine("opentofu", estate.top / root, "init")

Equal arguments give equal files, apart from the git server's port. The estate is outside git, and
every root has a local backend. Some roots cannot `init`, on purpose; with `faults=False` all can.
Nothing here knows what a root will select: that is for an engine to say.
"""

import random
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pinman.model.engine import Engine
from tests.support.blocks import Block, Reference, render
from tests.support.engines import run_engine
from tests.support.files import commit, git, write
from tests.support.git_server import GitServer
from tests.support.registry import PLATFORMS, h1, zh

LOCK = ".terraform.lock.hcl"
# Every constraint that is not a fault admits the third release, so any of them can be pooled.
PROVIDERS = {
    "hashicorp/aws": ["4.67.0", "5.9.0", "5.10.1", "5.10.4", "5.31.0", "6.2.0", "7.0.0-beta1"],
    "hashicorp/google": ["5.45.2", "6.0.0", "6.8.0", "6.8.1", "6.50.0", "7.42.0"],
    "hashicorp/null": ["2.1.2", "3.0.0", "3.2.1", "3.2.4"],
    "hashicorp/time": ["0.7.2", "0.9.0", "0.9.1", "0.9.2", "0.13.1"],
    "hashicorp/tls": ["3.4.0", "4.0.0", "4.0.5", "4.1.0-rc1", "4.3.0"],
    "acme/tls": ["0.9.0", "1.0.0", "1.1.0", "1.2.0", "2.0.0"],
    "acme/widget": ["1.0.0", "2.0.0", "2.3.4", "2.4.0", "3.0.0"],
}
MODULE_RELEASES = ["1.0.0", "1.4.2", "2.0.0", "2.1.0-rc1"]
_MODULE_PINS = [None, "~> 1.0", "~> 1.0.0", "1.4.2", ">= 1.0", "~> 1", "< 2", "2.1.0-rc1", "v2.0.0"]
_IMPLIED = [name.split("/")[1] for name in PROVIDERS if name.startswith("hashicorp/")]


class Estate(NamedTuple):
    top: Path
    roots: list[str]


def spec(modules):
    return {"providers": {name: list(each) for name, each in PROVIDERS.items()}, "modules": modules}


@contextmanager
def generated(folder, registry, engine, *, roots, seed, faults=True):
    """Fills `registry.spec`, writes `folder/estate`, and serves `folder/git` meanwhile."""
    with GitServer(folder / "git") as server:
        author = _Author(random.Random(seed), Engine(engine), faults)
        modules = author.publish(server)
        estate = Estate(folder / "estate", [f"roots/r{number:03}" for number in range(roots)])
        write(estate.top, {"pinman.toml": f'[workspace]\nengine = "{engine}"\n'})
        author.local_modules(estate.top, count=4 + roots // 5)
        # An engine locks some roots while the newest releases are still to come.
        registry.spec.update(spec(modules))
        for releases in registry.spec["providers"].values():
            del releases[4:]
        for root in estate.roots:
            author.root(estate.top / root)
        registry.spec.update(spec(modules))
        yield estate


class _Author:
    def __init__(self, rng, engine, faults):
        self.rng, self.engine, self.faults = rng, engine, faults
        self.remote = []  # the arguments of each call that can be made so far
        self.local = []

    def chance(self, probability):
        return self.rng.random() < probability

    def fault(self, probability):
        return self.faults and self.chance(probability)

    def publish(self, server):
        """Each module may call those that were published before it."""
        modules = {}
        for name in ("net", "dns", "app"):
            address = f"acme/{name}/aws"
            modules[address] = {version: self.package() for version in MODULE_RELEASES}
            self.remote += [
                {"source": address + subdir, **({"version": pin} if pin else {})}
                for pin in _MODULE_PINS
                for subdir in ("", "//modules/part")
            ]
        repository, refs = server.top / "base", ["main"]
        for tag in ("v1.0.0", "v2.0.0", None):
            if repository.exists():
                git(repository, "rm", "-qr", ".")
            commit(write(repository, self.package()))
            if tag:
                git(repository, "tag", tag)
                refs += [tag, f"tags/{tag}"]
        self.remote += [
            {"source": f"git::{server.url}/base{subdir}{query}"}
            for query in ("", *(f"?ref={ref}" for ref in refs))
            for subdir in ("", "//modules/part")
        ]
        return modules

    def package(self):
        part = {f"modules/part/{name}": text for name, text in self.directory([]).items()}
        calls = self.some(self.remote, 0.3) + self.some([{"source": "./modules/part"}], 0.5)
        return self.directory(calls) | part

    def local_modules(self, top, count):
        for number in range(count):
            write(top / f"modules/m{number}", self.directory(self.calls()))
            self.local.append({"source": f"../../modules/m{number}"})

    def root(self, path):
        calls = self.calls() + self.calls()
        if self.fault(0.03):
            nowhere = [{"source": "./nowhere"}, {"source": "acme/net/aws", "version": "> 9"}]
            calls.append(self.rng.choice(nowhere))
        files = self.directory(calls, is_root=True)
        backend = Block(("terraform",), {}, (Block(("backend", "local"), {}),))
        files["backend.tf"] = render("backend.tf", [backend])
        if self.chance(0.15):
            files |= self.test_file()
        if self.fault(0.02):
            files["broken.tf"] = 'variable "x" { type = string  default = "" }\n'
        write(path, files)
        if self.chance(0.25):
            run_engine(self.engine, path, "init")
            shutil.rmtree(path / ".terraform", ignore_errors=True)
        elif self.chance(0.35):
            write(path, {LOCK: self.old_lock()})

    def some(self, choices, probability):
        return [self.rng.choice(choices)] if choices and self.chance(probability) else []

    def calls(self):
        return self.some(self.local, 0.4) + self.some(self.remote, 0.3)

    def directory(self, calls, *, is_root=False):
        sources = {}
        for address in self.rng.sample(list(PROVIDERS), self.rng.randint(0, 3 if is_root else 2)):
            sources["renamed" if self.chance(0.1) else address.split("/")[1]] = address
        blocks = [Block(("module", f"call{n}"), call) for n, call in enumerate(calls)]
        blocks += self.uses(sources, is_root)
        settings = self.filename("versions")
        files = {settings: [self.settings(sources, is_root)], self.filename("main"): blocks}
        if self.chance(0.15):
            files[settings.replace(".tf", ".tofu")] = [self.settings(sources, is_root)]
        for stem in ("override", "z_override"):
            if self.chance(0.1):
                changed = dict(self.some(list(sources.items()), 0.9))
                files[self.filename(stem, tofu=0.2)] = [
                    self.settings(changed, is_root),
                    *(
                        Block(block.header, {"version": self.rng.choice(_MODULE_PINS[1:])})
                        for block in blocks[: len(calls)]
                        if "version" in block.arguments and self.chance(0.5)
                    ),
                ]
        return {name: render(name, content) for name, content in files.items()}

    def filename(self, stem, tofu=0.0):
        return stem + (".tofu" if self.chance(tofu) else ".tf") + ".json" * self.chance(0.15)

    def settings(self, sources, is_root):
        pins = [">= 1.3", ">= 1.5.0, < 2.0.0", "~> 1.6"]
        arguments = {"required_version": self.rng.choice(pins)} if self.chance(0.7) else {}
        if is_root and self.fault(0.01):
            arguments = {"required_version": ">= 1.5, < 1.4"}
        entries = {name: self.entry(name, source, is_root) for name, source in sources.items()}
        inner = (Block(("required_providers",), entries),) if entries else ()
        return Block(("terraform",), arguments, inner)

    def entry(self, name, address, is_root):
        version = {"version": self.constraint(address, is_root)} if self.chance(0.85) else {}
        if address == f"hashicorp/{name}" and version and self.chance(0.25):
            return version["version"] if self.chance(0.5) else version
        spellings = [address, address, address.title(), f"{self.engine.host}/{address}"]
        return {"source": self.rng.choice(spellings), **version}

    def uses(self, sources, is_root):
        """Blocks that need a provider, whether or not the module declares it."""
        blocks = []
        names = sorted({*sources, *_IMPLIED, *(["absent"] if is_root and self.fault(0.1) else [])})
        for name in self.rng.sample(names, self.rng.randint(0, 3 if is_root else 1)):
            kind = self.rng.choice(["resource", "data"])
            if self.chance(0.2):
                blocks.append(Block((kind, "other_thing", name), {"provider": Reference(name)}))
            else:
                blocks.append(Block((kind, f"{name}_thing", "this"), {}))
            if is_root and name != "absent" and self.chance(0.4):
                pin = self.constraint(sources.get(name, f"hashicorp/{name}"), is_root)
                blocks.append(
                    Block(("provider", name), {"version": pin} if self.chance(0.3) else {})
                )
        return blocks

    def constraint(self, address, is_root):
        oldest, older, usual, *_, newest = releases = PROVIDERS[address]
        if is_root and self.fault(0.08):
            return self.rng.choice([oldest, newest, f"> {newest}", f"< {usual}", releases[3]])
        major, minor, _ = usual.split(".")
        terms = [f">= {oldest}", f">={older}", f"> {oldest}", f">= {major}.{minor}", f"!= {older}"]
        if is_root or self.chance(0.2):
            terms += [f"~> {major}.{minor}", f"~> {usual}", f"~> {major}", f"< {int(major) + 1}"]
            terms += [usual, f"= {usual}", f"<= {releases[3]}", f"!= {newest}"]
        return ", ".join(self.rng.sample(terms, self.rng.choice([1, 1, 1, 2, 3])))

    def test_file(self):
        module = Block(("module",), self.rng.choice([{"source": "./setup"}, self.remote[0]]))
        blocks = [Block(("run", "setup"), {}, (module,))]
        blocks += [Block(("provider", name), {}) for name in self.some(["null", "time"], 0.3)]
        folder = self.rng.choice(["", "tests/"])
        name = f"{folder}main.{self.rng.choice(['tftest.hcl', 'tftest.json', 'tofutest.hcl'])}"
        setup = {f"setup/{file}": text for file, text in self.directory([]).items()}
        return {name: render(name, blocks), **setup}

    def old_lock(self):
        """A lock of some earlier state of the root: entries are missing, unused or misworded."""
        engine = self.engine.other if self.chance(0.2) else self.engine
        text = f'# This file is maintained automatically by "{engine.command} init".\n'
        text += "# Manual edits may be lost in future updates.\n"
        for address in sorted(self.rng.sample(list(PROVIDERS), self.rng.randint(1, 6))):
            releases = PROVIDERS[address]
            version = self.rng.choice([*releases, "2.0.9"]) if self.fault(0.2) else releases[2]
            hashes = [zh(address, version, platform) for platform in PLATFORMS]
            hashes += [h1(address, version, name) for name in PLATFORMS if self.chance(0.5)]
            text += f'\nprovider "{engine.host}/{address}" {{\n  version     = "{version}"\n'
            text += f'  constraints = ">= {releases[0]}"\n  hashes = [\n'
            text += "".join(f'    "{each}",\n' for each in sorted(hashes)) + "  ]\n}\n"
        return text
