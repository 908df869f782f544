"""Keeps Terraform and OpenTofu version pins and lock files honest across a repository."""

__version__ = "0.1.0"
