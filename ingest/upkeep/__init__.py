"""Expiring, purging and reading again what is stored."""
