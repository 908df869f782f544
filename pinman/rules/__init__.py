"""A resolved estate in, findings out. One file for each rule, named after it.

The other files serve them: `run` and `context`; `exceptions` and `doubt`, for what is excused;
`splits`, `across` and `hazards`, which pairs of rules share; `mending` and `wording`, for what a
finding says.
"""

from pinman.rules.context import Context
from pinman.rules.run import run_rules

__all__ = ["Context", "run_rules"]
