"""A resolved estate in, findings out. One file for each rule, named after it."""

from pinman.rules.context import Context
from pinman.rules.run import run_rules

__all__ = ["Context", "run_rules"]
