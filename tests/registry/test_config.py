import json

import pytest

from pinman.errors import PinmanError
from pinman.model.address import ProviderAddress
from pinman.model.source import HttpSource
from pinman.registry.config import load_config
from tests.support.files import write


def credentials(token, host="x.test"):
    return f'credentials "{host}" {{ token = "{token}" }}\n'


def test_places_in_order(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    for name in ("xdg/opentofu/tofurc", ".terraformrc", ".tofurc", ".terraform.d/a.tfrc"):
        write(home, {name: credentials(name)})
        assert load_config().token("x.test") == name
    login = json.dumps({"credentials": {"X.test:443": {"token": "login"}}})
    write(home, {".terraform.d/credentials.tfrc.json": "\ufeff" + login})
    assert load_config().token("x.test") == "login"
    for variable in ("TERRAFORM_CONFIG", "TF_CLI_CONFIG_FILE"):
        monkeypatch.setenv(variable, str(write(home, {variable: credentials(variable)}) / variable))
        assert load_config().token("x.test") == variable
    monkeypatch.setenv("TF_TOKEN_x_test", "variable\n")
    assert load_config().token("x.test") == "variable"


def test_a_named_file_may_be_absent(home, monkeypatch):
    write(home, {".terraformrc": credentials("t")})
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(home / "absent"))
    assert load_config().token("x.test") is None


@pytest.mark.parametrize(
    ("name", "host"),
    [("My__Reg_test", "my-reg.test"), ("a.test", "a.test"), ("xn____caf__dma_test", "café.test")],
)
def test_token_variables(monkeypatch, name, host):
    monkeypatch.setenv(f"TF_TOKEN_{name}", "t")
    config = load_config()
    assert (config.token(host), config.token(f"{host}:8443")) == ("t", None)
    assert "'t'" not in repr(config)


def test_json_methods(configure):
    methods = {"filesystem_mirror": [{"path": "/a"}, {"path": "/b"}], "direct": {}}
    configure(json.dumps({"provider_installation": [methods | {"dev_overrides": {}}]}))
    assert [method.location for method in load_config().methods] == ["/a", "/b", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('\ncredentials "x.test" { token = SECRET }', "line 2: expected a value"),
        ('credentials "x.test" { token = 1 }', "must be a string"),
        ('host = "x"', "expected a block in host"),
        ('host "a b" {}', "not a host name"),
        ("provider_installation { ftp {} }", '"ftp" is not a provider installation method'),
        ("provider_installation {}\nprovider_installation {}", "only one"),
        ("provider_installation { filesystem_mirror {} }", "needs a path"),
        ('provider_installation { network_mirror { url = "http://x.test" } }', "https://"),
        ('provider_installation { direct { include = "a/b" } }', "list of strings"),
        ('provider_installation { direct { include = ["*/a"] } }', "is not a pattern"),
    ],
)
def test_bad_config_names_file_and_cause(configure, catalog, text, cause):
    configure(text)
    with pytest.raises(PinmanError, match=r"cli\.tfrc: invalid CLI config") as raised:
        catalog.provider(ProviderAddress("x.test", "acme", "a"))
    assert cause in str(raised.value)
    assert "SECRET" not in str(raised.value)


def test_config_is_read_only_when_needed(configure, catalog, server):
    configure("{ broken")
    assert "nothing at" in catalog.package(HttpSource(f"{server.url}/m.zip")).reason
