import pytest

from pinman.errors import PinmanError
from pinman.model.address import parse_provider
from pinman.model.engine import Engine
from pinman.model.source import parse_source
from pinman.policy import SourcePattern

PROVIDERS = {
    "aws": "hashicorp/aws",
    "tofu-aws": "registry.opentofu.org/hashicorp/aws",
    "private-aws": "tf.example.com/hashicorp/aws",
    "port-aws": "tf.example.com:8443/hashicorp/aws",
    "ibm": "IBM-Cloud/ibm",
}
MODULES = {
    "vpc": "terraform-aws-modules/vpc/aws",
    "tofu-vpc": "registry.opentofu.org/Terraform-AWS-Modules/vpc/aws//modules/x",
    "private-vpc": "tf.example.com/terraform-aws-modules/vpc/aws",
    "net": "git::https://github.com/Acme/net.git//vpc?ref=v1",
    "ssh-net": "git@github.com:acme/net.git",
    "other-net": "github.com/acme-labs/net",
    "deep": "git::ssh://git@git.example.com:2222/a/b/c.git",
    "lookalike": "git::https://hashicorp/aws.git",
    "zip": "https://files.example.com/Mods/vpc.zip?token=x",
    "s3": "s3::https://s3.amazonaws.com/bucket/vpc.zip",
    "file": "/opt/modules/vpc",
}
SUBJECTS = {name: parse_provider(text, Engine.TERRAFORM) for name, text in PROVIDERS.items()} | {
    name: parse_source(text, Engine.TERRAFORM) for name, text in MODULES.items()
}


@pytest.mark.parametrize(
    ("text", "matched"),
    [
        ("*", " ".join(SUBJECTS)),
        ("aws", "aws tofu-aws private-aws port-aws"),
        ("hashicorp/aws", "aws tofu-aws"),
        ("HashiCorp/*", "aws tofu-aws"),
        ("hashicorp\\aws", "aws tofu-aws"),
        ("hashicorp/aw", ""),
        ("*/aws", "aws tofu-aws"),
        ("*/*", "aws tofu-aws ibm vpc tofu-vpc"),
        ("ibm-cloud/IBM", "ibm"),
        ("registry.opentofu.org/hashicorp/aws", "tofu-aws"),
        ("tf.example.com/*", "private-aws private-vpc"),
        ("tf.example.com:443/hashicorp/*", "private-aws"),
        ("tf.example.com:8443/*", "port-aws"),
        ("*.example.com/*", "private-aws private-vpc deep zip"),
        ("terraform-aws-modules/*", "vpc tofu-vpc"),
        ("terraform-aws-modules/*/aws", "vpc tofu-vpc"),
        ("terraform-aws-modules/vpc/aws//modules/x", "vpc tofu-vpc"),
        ("github.com/acme/*", "net ssh-net"),
        ("github.com/*/net", "net ssh-net other-net"),
        ("github.com/acme/net/modules/vpc", "net ssh-net"),
        ("git::https://github.com/acme/net.git", "net ssh-net"),
        ("git::https://user:secret@github.com/acme/net.git//vpc?ref=v2", "net ssh-net"),
        ("https://github.com/acme/net/", "net ssh-net"),
        ("git@github.com:acme/net.git", "net ssh-net"),
        ("git::git@github.com:acme/*", "net ssh-net"),
        ("git.example.com/a/*", "deep"),
        ("git.example.com/*/c", ""),
        ("git::ssh://git@git.example.com:2222/a/b/c.git", "deep"),
        ("https://files.example.com/mods/*", "zip"),
        ("s3::https://s3.amazonaws.com/bucket/*", "s3"),
        ("file:///opt/modules/*", "file"),
    ],
)
def test_matching(text, matched):
    pattern = SourcePattern(text)
    found = [name for name, subject in SUBJECTS.items() if pattern.matches(subject)]
    assert found == matched.split()
    assert pattern.fits_provider or PROVIDERS.keys().isdisjoint(found)
    assert pattern.fits_module or MODULES.keys().isdisjoint(found)


def test_an_scp_path_may_start_with_a_number():
    source = parse_source("git@github.com:1234/net.git", Engine.TERRAFORM)
    assert SourcePattern("git@github.com:1234/net.git").matches(source)


@pytest.mark.parametrize(
    ("text", "subject", "expected"),
    [
        ("hashicorp/tls", "registry.opentofu.org/hashicorp/tls", True),
        ("hashicorp/tls", "tf.example.com/hashicorp/tls", False),
        ("registry.terraform.io/hashicorp/tls", "hashicorp/tls", True),
        ("tls", "registry.opentofu.org/hashicorp/tls", True),
        ("aws", "terraform-aws-modules/vpc/aws", False),
        ("terraform-aws-modules/*", "terraform-aws-modules/vpc/aws", True),
        ("git@github.com:acme/net.git", "github.com/acme/net", True),
        ("hashicorp/*", "", False),
    ],
)
def test_the_subjects_of_findings(text, subject, expected):
    assert SourcePattern(text).matches(subject) is expected


@pytest.mark.parametrize("text", ["", "./modules/*", "/opt/*", "a/{b,c}", "a b", "a\tb", "a/b?"])
def test_malformed_patterns_are_refused(text):
    with pytest.raises(PinmanError, match="not a valid source pattern"):
        SourcePattern(text)


def test_credentials_are_not_shown():
    assert str(SourcePattern("https://me:secret@example.com/*")) == "https://***@example.com/*"
