"""A finished audit as text, one file for each format. No I/O."""
