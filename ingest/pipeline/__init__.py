"""Joins the pure stages to the database: accept, read, replay, store."""
