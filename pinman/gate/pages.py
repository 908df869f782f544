"""The rules' pages, which are both the docs and what `pinman explain` prints."""

from importlib.resources import files


def read_page(rule: str) -> tuple[str, str]:
    """The paragraph under the title, on one line, and the whole page."""
    page = (files("pinman.rules") / "pages" / f"{rule}.md").read_text(encoding="utf-8")
    return " ".join(page.split("\n\n")[1].split()), page
