"""Short ways to write configuration."""

BACKEND = 'terraform {\n  required_version = ">= 1.8.0"\n  backend "s3" {}\n}\n'


def requires(**providers):
    """`aws="~> 5.0"`, or `aws=("acme/aws", "~> 5.0")`."""
    lines = []
    for name, given in providers.items():
        source, version = given if isinstance(given, tuple) else (f"hashicorp/{name}", given)
        pin = f', version = "{version}"' if version else ""
        lines.append(f'    {name} = {{ source = "{source}"{pin} }}\n')
    return f"terraform {{\n  required_providers {{\n{''.join(lines)}  }}\n}}\n"


def call(source, version=None, name="m"):
    pin = f'  version = "{version}"\n' if version else ""
    return f'module "{name}" {{\n  source = "{source}"\n{pin}}}\n'


def lock(name, version, constraints="", host="registry.terraform.io"):
    pin = f'  constraints = "{constraints}"\n' if constraints else ""
    body = f'  version = "{version}"\n{pin}  hashes = ["h1:a", "zh:b"]\n'
    return f'provider "{host}/{name}" {{\n{body}}}\n'
