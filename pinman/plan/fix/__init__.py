"""Findings and flags in, edits as data out, with the before and after of every root.

`pinman.deliver.fix.plan(session, request)` is the entry point.
"""

from pinman.plan.fix.outcome import Change, Choice, Left, Plan, Reason, Request, RootPlan

__all__ = ["Change", "Choice", "Left", "Plan", "Reason", "Request", "RootPlan"]
