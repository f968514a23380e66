"""The CI client. It runs on Python 3.8 with the standard library alone, and is served as one zipapp."""
