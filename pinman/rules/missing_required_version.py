"""A root that any version of the engine may run."""

from collections.abc import Iterator

from pinman.model.finding import Finding, Fix
from pinman.rules.context import Context

RULE = "missing-required-version"


def check(context: Context) -> Iterator[Finding]:
    for root in context.estate.roots:
        module = root.directory.module
        if not module.required_versions and not module.hides_settings:
            yield Finding(
                RULE,
                module.anchor.directory,
                root.as_roots,
                module.anchor,
                "the root has no required_version",
                "pinman fix",
                Fix.NEUTRAL,
            )
