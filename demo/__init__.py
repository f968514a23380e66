"""Fills an installation with recorded histories, for `make demo`."""
