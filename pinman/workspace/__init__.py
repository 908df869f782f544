"""Walk the tree, load its directories, and tell roots from modules. `scan` is the way in.

Nothing is imported here, so that `ahead` can start reading before the rest has been loaded.
"""
