"""The real command, under caps of 2 GB and 10 CPU seconds, on estates that are built to hurt."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.engines import program
from tests.support.files import write
from tests.support.hcl import BACKEND, call, requires
from tests.support.run import Audited

AWS = BACKEND + requires(aws="~> 5.0")


def caps():
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def start(path, *flags):
    command = [sys.executable, "-m", "pinman", "report", path, *flags]
    if os.geteuid() == 0:  # or no file would be unreadable
        command = [program("setpriv"), "--bounding-set=-dac_override,-dac_read_search", *command]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=caps
    )


def audit(path, *flags, exit_code=0):
    with start(path, "--format", "json", *flags) as process:
        out, errors = process.communicate()
    assert (process.returncode, b"Traceback" in errors) == (exit_code, False), errors
    return Audited(json.loads(out))


def reasons(audited):
    return " ".join(f"{each['subject']}: {each['reason']}" for each in audited.document["unread"])


def doubling(body):
    files = {f"m{n}/main.tf": body(f"../m{n + 1}") for n in range(40)}
    return files | {"main.tf": BACKEND + call("./m0"), "m40/main.tf": requires(aws="~> 5.0")}


def test_a_graph_that_doubles_at_each_of_40_levels(tmp_path):
    write(tmp_path, doubling(lambda to: call(to, name="a") + call(to, name="b")))
    audited = audit(tmp_path, "--offline")
    [declared] = audited.providers()["hashicorp/aws"]["declared"]
    assert (len(declared["via"]), len(audited.directories["."]["modules"])) == (41, 81)


def test_the_same_graph_through_variables_stops_at_the_limit(tmp_path):
    def body(to):
        calls = (
            f'module "{name}" {{\n  source = "{to}${{var.v}}"\n  v = var.v\n}}\n' for name in "ab"
        )
        return 'variable "v" { default = "" }\n' + "".join(calls)

    audited = audit(
        write(tmp_path, doubling(body)), "--offline", "--engine", "opentofu", exit_code=3
    )
    assert "over the limit of 100 levels or 5,000 modules" in reasons(audited)


def test_a_chain_deeper_than_the_limit(tmp_path):
    files = {f"m{n}/main.tf": call(f"../m{n + 1}") for n in range(300)}
    write(tmp_path, files | {"main.tf": BACKEND + call("./m0"), "m300/main.tf": ""})
    assert "over the limit of 100 levels" in reasons(audit(tmp_path, "--offline", exit_code=3))


def test_modules_that_all_call_each_other(tmp_path):
    everyone = "".join(call(f"../m{n}", name=f"m{n}") for n in range(25))
    write(
        tmp_path,
        {f"m{n}/main.tf": everyone for n in range(25)} | {"main.tf": BACKEND + call("./m0")},
    )
    assert "cycle" in audit(tmp_path, "--offline").directories["."]["init_fails"]


def test_locals_that_double(tmp_path):
    lines = "".join(f'  l{n + 1} = "${{local.l{n}}}${{local.l{n}}}"\n' for n in range(60))
    write(
        tmp_path,
        {"main.tf": BACKEND + call("${local.l60}") + f'locals {{\n  l0 = "x"\n{lines}}}\n'},
    )
    assert "longer than the limit" in reasons(audit(tmp_path, "--offline"))


def test_nesting_past_the_limit(tmp_path):
    write(tmp_path, {"main.tf": AWS, "deep.tf": "locals {\n  a = " + "[" * 10**6})
    assert "deep.tf: nested more than 128" in reasons(audit(tmp_path, "--offline", exit_code=3))


def test_symlink_loops_and_special_files(tmp_path):
    write(tmp_path, {"main.tf": AWS + call("./ring")})
    for name, target in {
        "a.tf": "b.tf",
        "b.tf": "a.tf",
        "ring": "ring",
        "self": ".",
        "zero.tf": "/dev/zero",
        "p.tf": "pipe",
    }.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "pipe")
    audited = audit(tmp_path, "--offline")
    assert [finding["file"] for finding in audited.findings("invalid-syntax")] == ["a.tf", "b.tf"]
    assert "broken-module" in audited.rules


@pytest.mark.parametrize("closed", ["a/main.tf", "a/.terraform.lock.hcl", "a"])
def test_what_cannot_be_read_is_named_and_the_rest_is_reported(tmp_path, closed):
    write(tmp_path, {"a/main.tf": AWS, "a/.terraform.lock.hcl": "", "b/main.tf": AWS})
    (tmp_path / closed).chmod(0)
    audited = audit(tmp_path, "--offline", exit_code=3)
    (tmp_path / closed).chmod(0o700)
    assert f"{closed}: cannot be read: permission denied" in reasons(audited)
    assert audited.providers("b")["hashicorp/aws"]["major"] == "5"


def test_a_read_only_cache(tmp_path, registry, home):
    registry.spec["providers"] = {"hashicorp/aws": ["5.1.0"]}
    (home / "cache").mkdir(0o500)
    assert audit(write(tmp_path, {"main.tf": AWS})).selected() == {"hashicorp/aws": "5.1.0"}
    assert not list((home / "cache").iterdir())


def test_a_closed_pipe(tmp_path):
    with start(write(tmp_path, {"main.tf": AWS}), "--offline") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_ctrl_c_while_a_registry_hangs(tmp_path, registry):
    asked, released = threading.Event(), threading.Event()

    def hang(*_):
        asked.set()
        released.wait(120)
        return 404, {}, b""

    registry.overrides["/v1/providers/hashicorp/aws/versions"] = hang
    with start(write(tmp_path, {"main.tf": AWS})) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"interrupted\n", 130)
    released.set()
    assert registry.requests.total() == 1
