"""The jobs that a matrix makes."""

from itertools import product
from math import prod
from typing import Any

from pinman.workspace.ci.documents import Mapping, mapping
from pinman.workspace.ci.expressions import resolve
from pinman.workspace.ci.text import UNKNOWN

_MOST_JOBS = 256  # GitHub's limit, and above GitLab's


def combinations(axes: dict[str, list[Any]]) -> list[Mapping]:
    if prod(map(len, axes.values())) > _MOST_JOBS**2:
        return [{}]
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def github_matrix(matrix: Any, contexts: Mapping) -> list[Mapping]:
    """A key that a job lacks is unknown in it, so `{}` stands for jobs that are computed."""
    given = {key: resolve(value, contexts) for key, value in mapping(matrix).items()}
    include, exclude = given.pop("include", []), given.pop("exclude", [])
    axes = {
        key: [resolve(item, contexts) for item in value] if isinstance(value, list) else [UNKNOWN]
        for key, value in given.items()
    }
    jobs = combinations(axes) if axes else []
    if isinstance(exclude, list):
        dropped = [entry for entry in _entries(exclude, contexts) if entry]
        jobs = [job for job in jobs if not any(_within(entry, job) for entry in dropped)]
    added = []
    for entry in _entries(include, contexts) if isinstance(include, list) else ():
        fitting = [job for job in jobs if all(job.get(k) == entry[k] for k in entry if k in axes)]
        for job in fitting:
            job |= {key: value for key, value in entry.items() if key not in axes}
        if not fitting:
            added.append(entry)
    jobs += added if isinstance(include, list) else [{}]
    return jobs if 0 < len(jobs) <= _MOST_JOBS else [{}]


def _entries(entries: list[Any], contexts: Mapping) -> list[Mapping]:
    return [{k: resolve(v, contexts) for k, v in mapping(entry).items()} for entry in entries]


def _within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict):
        return all(_within(value, mapping(whole).get(key)) for key, value in part.items())
    return bool(part == whole)
