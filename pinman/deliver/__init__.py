"""The pipelines that change an estate: plan, then apply."""
