"""The audit as one self-contained page."""

from pinman.report.html.page import render_report

__all__ = ["render_report"]
