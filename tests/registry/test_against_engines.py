"""Cases that the engines' manuals leave open, held to what the real programs do."""

import hashlib
import json
import re

import pytest

from pinman.model.address import ProviderAddress
from pinman.model.answers import Package
from pinman.model.engine import Engine
from pinman.model.source import parse_source
from tests.support.archives import tar_of, zip_of
from tests.support.engines import run_engine
from tests.support.files import commit, git, write
from tests.support.registry import PLATFORMS, provider_zip
from tests.support.server import blob

pytestmark = pytest.mark.parametrize("engine", Engine)


def installed(engine, root, source):
    """The configuration files that `init` unpacks, or None."""
    run_engine(engine, write(root, {"main.tf": f'module "m" {{ source = "{source}" }}'}), "get")
    return {p.name: p.read_text() for p in root.glob(".terraform/modules/m/*.tf")} or None


def read(catalog, engine, source):
    answer = catalog.package(parse_source(source, engine))
    return answer.files if isinstance(answer, Package) else None


@pytest.mark.parametrize(("name", "pack"), [("m.zip", zip_of), ("m.tgz", tar_of)])
def test_archives_have_no_symlinks(engine, registry, catalog, tmp_path, name, pack):
    registry.overrides[f"/{name}"] = blob(pack({"real.txt": "# real"}, {"a.tf": "real.txt"}))
    source = f"{registry.url}/{name}"
    files = installed(engine, tmp_path, source)
    assert files["a.tf"] != "# real"
    assert read(catalog, engine, source) == files


@pytest.mark.parametrize(
    ("checksum", "fits"),
    [("sha256:{sha256}", True), ("{MD5}", True), ("sha1:{sha256}", False), ("0" * 64, False)],
)
def test_checksum_of_an_archive(engine, registry, catalog, tmp_path, checksum, fits):
    data = zip_of({"a.tf": "# a"})
    registry.overrides["/m.zip"] = blob(data)
    sha256, md5 = hashlib.sha256(data).hexdigest(), hashlib.md5(data).hexdigest()
    source = f"{registry.url}/m.zip?checksum={checksum.format(sha256=sha256, MD5=md5.upper())}"
    expected = {"a.tf": "# a"} if fits else None
    assert read(catalog, engine, source) == installed(engine, tmp_path, source) == expected


def test_netrc_with_a_port_and_open_to_all(engine, registry, catalog, home, tmp_path):
    write(home, {".netrc": f"machine {registry.host} login n password p\n"})
    (home / ".netrc").chmod(0o644)
    registry.overrides["/m.zip"] = blob(zip_of({"a.tf": "# a"}))
    source = f"{registry.url}/m.zip"
    assert read(catalog, engine, source) == installed(engine, tmp_path, source) == {"a.tf": "# a"}
    assert registry.authorizations == {"Basic bjpw"}


def test_refs(engine, registry, catalog, tmp_path):
    repo = tmp_path / "repo"
    tag, branch, _ = (commit(write(repo, {"a.tf": f"# {number}"})) for number in range(3))
    git(repo, "tag", "both", tag)
    git(repo, "branch", "both", branch)
    git(repo, "branch", "dev", branch)
    refs = ["both", "refs/tags/both", "origin/dev", "refs/heads/main", "HEAD", tag[:7]]
    git(repo, "tag", "-a", "-m", "one", "annotated", tag)
    refs += [git(repo, "rev-parse", "annotated"), "dev&ref=both", "heads/dev"]
    sources = [f"git::{repo.as_uri()}?ref={ref}" for ref in refs]
    ours = [read(catalog, engine, source) for source in sources]
    assert ours.index(None) == len(refs) - 1
    # A failed checkout can leave the clone behind, so only `init` itself tells of the last.
    for number, source in enumerate(sources[:-1]):
        assert installed(engine, tmp_path / str(number), source) == ours[number]
    root = write(tmp_path / "last", {"main.tf": f'module "m" {{ source = "{sources[-1]}" }}'})
    assert run_engine(engine, root, "get").returncode == 1


def test_named_config_hides_the_login_file(engine, registry, catalog, home, tmp_path):
    login = json.dumps({"credentials": {engine.host: {"token": "t"}}})
    write(home, {".terraform.d/credentials.tfrc.json": login})
    installed(engine, tmp_path, "acme/net/aws")
    catalog.module(parse_source("acme/net/aws", engine))
    assert registry.requests["/v1/modules/acme/net/aws/versions"] == 2
    assert registry.authorizations == {None}


@pytest.mark.parametrize("implied", [True, False])
def test_mirror_beside_a_registry(engine, registry, configure, catalog, home, tmp_path, implied):
    registry.spec["providers"]["acme/a"] = ["2.0.0"]
    mirror = home / ".terraform.d/plugins"
    for platform in PLATFORMS:
        name = f"{engine.host}/acme/a/terraform-provider-a_1.0.0_{platform}.zip"
        write(mirror, {name: provider_zip("acme/a", "1.0.0", platform)})
    if not implied:
        methods = f'filesystem_mirror {{ path = "{mirror}" }}, direct {{}}'
        configure(f"{registry.cli_config()}provider_installation {{ {methods} }}")
    write(tmp_path, {"a.tf": 'terraform {\nrequired_providers {\na = { source = "acme/a" }\n}\n}'})
    assert run_engine(engine, tmp_path, "init").returncode == 0
    locked = re.search(r'version = "(.*)"', (tmp_path / ".terraform.lock.hcl").read_text())[1]
    releases = catalog.provider(ProviderAddress(engine.host, "acme", "a")).releases
    assert max(release.version for release in releases) == locked
