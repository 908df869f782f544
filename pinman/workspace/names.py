"""Which files of a directory each engine reads."""

from collections.abc import Sequence

from pinman.model.config import LOCK_FILE
from pinman.model.engine import Engine

# Each Terraform extension, and the OpenTofu one that hides it.
CONFIG = {".tf": ".tofu", ".tf.json": ".tofu.json"}
TESTS = {".tftest.hcl": ".tofutest.hcl", ".tftest.json": ".tofutest.json"}

CONFIG_SUFFIXES = (*CONFIG, *CONFIG.values())
TOFU_SUFFIXES = tuple(CONFIG.values())
_OVERRIDES = tuple(f"_override{suffix}" for suffix in CONFIG_SUFFIXES)
TERRAGRUNT_FILE = "terragrunt.hcl"


def is_config(name: str) -> bool:
    return name.endswith(CONFIG_SUFFIXES) and not name.startswith(".")


def marks_engine_directory(name: str) -> bool:
    return is_config(name) or name == LOCK_FILE


def is_override(name: str) -> bool:
    return "override" in name and f"_{name}".endswith(_OVERRIDES)


def read_by(engine: Engine, names: Sequence[str], kinds: dict[str, str]) -> list[str]:
    """Those of `names` that `engine` reads, in the order given."""
    shared, own = tuple(kinds), tuple(kinds.values())
    suffixes = shared + own if engine is Engine.OPENTOFU else shared
    found = [name for name in names if name.endswith(suffixes) and name[0] != "."]
    hidden = {
        name.removesuffix(tofu) + suffix
        for name in found
        if name.endswith(own)
        for suffix, tofu in kinds.items()
        if name.endswith(tofu)
    }
    return [name for name in found if name not in hidden] if hidden else found
