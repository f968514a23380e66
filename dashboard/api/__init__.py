"""The HTTP API: ingest's upload routes, and what the pages show, as JSON."""
