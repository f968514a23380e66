"""A database backend for the web process."""
