"""What makes two problems the same, within a workspace and across them."""

import hashlib

VERSION = 1


def diff_pattern(provider: str, resource_type: str, attribute: str, cause: str) -> str:
    return digest("diff", provider, resource_type, attribute, cause)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
