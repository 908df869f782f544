"""The rules' pages, which are both the docs and what `pinman explain` prints."""

from pathlib import Path

_PAGES = Path(__file__).parents[1] / "rules" / "pages"


def read_page(rule: str) -> tuple[str, str]:
    """The paragraph under the title, on one line, and the whole page."""
    page = (_PAGES / f"{rule}.md").read_text(encoding="utf-8")
    return " ".join(page.split("\n\n")[1].split()), page
