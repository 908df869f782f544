"""Many slow questions at once."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pinman.model.progress import Progress

WORKERS = 16
Q = TypeVar("Q")
A = TypeVar("A")


def ask_all(
    ask: Callable[[Q], A],
    questions: Collection[Q],
    label: str,
    progress: Progress,
    *,
    slow: bool = True,
) -> dict[Q, A]:
    """Threads only cost time where the answers are not `slow`."""
    if not questions or not slow:
        return {question: ask(question) for question in questions}
    pool = ThreadPoolExecutor(WORKERS)
    try:
        answers = progress(pool.map(ask, questions), label, len(questions))
        return dict(zip(questions, answers, strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for the queue
