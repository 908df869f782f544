import os
import shutil
import subprocess
import sys

from pinman.workspace.ahead import LARGE
from tests.support.engines import PROJECT
from tests.support.files import write

COUNTING = """
import atexit, sys
from pinman.cli import main
from pinman.workspace import reader
parse, calls = reader.parse_file, []
reader.parse_file = lambda *given: calls.append(1) or parse(*given)
atexit.register(lambda: print(len(calls), file=sys.stderr))
main()
"""


def test_two_cores_give_the_same_report_as_one(tmp_path):
    write(tmp_path, {f"a{n}/main.tf": 'provider "aws" {}\n' for n in range(LARGE)})
    shutil.copytree(PROJECT / "fixtures/estate", tmp_path / "story")
    shutil.copytree(PROJECT / "fixtures/rules", tmp_path / "rules")
    command = [sys.executable, "-c", COUNTING, "report", tmp_path, "--offline", "--format", "json"]
    cores = os.sched_getaffinity(0)
    one = subprocess.run(
        command,
        capture_output=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]),
    )
    every = subprocess.run(command, capture_output=True, check=True)
    assert every.stdout == one.stdout
    assert (int(every.stderr) < int(one.stderr)) == (len(cores) > 1)
