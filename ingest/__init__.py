"""From the bytes that CI uploads to findings."""
