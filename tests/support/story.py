"""The story estate, and the registry that it is audited against.

    registry.spec.update(story.spec())
    estate = story.copy(tmp_path / "estate")

The modules are stand-ins: they share only their names and requirements with the published ones.
The estate's backends are partly configured, so run an engine on it with `init -backend=false`.

    python -m tests.support.story

writes the sample snapshot again, after a change here or to the estate.
"""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from tests.support.engines import PROJECT
from tests.support.registry import Registry
from tests.support.run import pinman

ESTATE = PROJECT / "fixtures" / "estate"
CATALOG = PROJECT / "fixtures" / "catalog.json"

ROOTS = [
    *(f"bootstrap/{cloud}" for cloud in ("aws", "azure", "gcp")),
    *(f"environments/{name}" for name in ("aws-eks", "azure-aks")),
    *(f"environments/gcp-{name}" for name in ("ephemeral", "gke", "persistent")),
    "environments/ibm-iks",
    *(f"envs/{name}" for name in ("gcp-landing", "local", "prod", "shared")),
]


def _versions(**floors):
    entries = "".join(
        f'    {name} = {{\n      source  = "hashicorp/{name}"\n      version = ">= {floor}"\n'
        "    }\n"
        for name, floor in floors.items()
    )
    settings = f'  required_version = ">= 1.3"\n\n  required_providers {{\n{entries}  }}\n'
    return f"terraform {{\n{settings}}}\n"


def _vpc(aws):
    main = 'variable "name" {}\n\noutput "vpc_id" {\n  value = var.name\n}\n'
    return {"versions.tf": _versions(aws=aws), "main.tf": main}


def _eks(aws):
    return {
        "versions.tf": _versions(aws=aws, tls="3.0", time="0.9"),
        "main.tf": (
            'variable "cluster_name" {}\nvariable "vpc_id" {}\n\n'
            'module "kms" {\n  source  = "terraform-aws-modules/kms/aws"\n'
            '  version = "2.1.0"\n}\n\n'
            'module "nodes" {\n  source = "./modules/nodes"\n}\n'
        ),
        "modules/nodes/versions.tf": _versions(cloudinit="2.0", null="3.0"),
    }


def spec():
    """A fresh copy each time, so that a test may publish or withdraw a release."""
    return {
        "providers": {
            "hashicorp/aws": ["5.95.0", "5.100.0", "6.0.0", "6.28.0"],
            "hashicorp/azurerm": ["3.116.0", "3.117.1", "4.0.0", "4.57.0", "4.58.0"],
            "hashicorp/cloudinit": ["2.3.5", "2.3.7"],
            "hashicorp/google": [
                *("5.44.0", "5.45.2"),
                *("6.0.0", "6.49.0", "6.50.0"),
                *("7.0.0", "7.42.0"),
            ],
            "hashicorp/null": ["3.2.3", "3.2.4"],
            "hashicorp/time": ["0.12.1", "0.13.1"],
            "hashicorp/tls": ["3.4.0", "4.1.0", "4.3.0"],
            "ibm-cloud/ibm": ["1.70.0", "1.87.0"],
        },
        "modules": {
            "terraform-aws-modules/eks/aws": {
                "20.36.0": _eks("5.95"),
                "20.37.2": _eks("5.95"),
                "21.1.0": _eks("6.0"),
            },
            "terraform-aws-modules/kms/aws": {"2.1.0": {"versions.tf": _versions(aws="4.33")}},
            "terraform-aws-modules/vpc/aws": {"5.21.0": _vpc("5.79"), "6.0.1": _vpc("6.0")},
        },
    }


def copy(destination):
    """The estate, outside git."""
    return Path(shutil.copytree(ESTATE, destination))


def write_snapshot(file):
    with Registry(spec()) as registry, tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "cli.tfrc")
        config.write_text(registry.cli_config())
        with mock.patch.dict(os.environ, TF_CLI_CONFIG_FILE=str(config)):
            result = pinman("snapshot", ESTATE, "--hashes", "--no-cache", "--output", file)
    assert result.exit_code == 0, result.stderr


if __name__ == "__main__":
    write_snapshot(CATALOG)
