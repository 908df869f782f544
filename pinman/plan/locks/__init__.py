"""Each root's lock as it should be, with no engine and no writing."""

from pinman.plan.locks.outcome import (
    DEFAULT_PLATFORMS,
    EntryChange,
    LockOptions,
    LockPlan,
    Obstacle,
    Why,
)
from pinman.plan.locks.planner import plan_locks

__all__ = [
    "DEFAULT_PLATFORMS",
    "EntryChange",
    "LockOptions",
    "LockPlan",
    "Obstacle",
    "Why",
    "plan_locks",
]
