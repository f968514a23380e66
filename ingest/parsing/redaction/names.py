"""Whether a name, with its value, is that of a secret. `db_password` is; `password_length` and `key_name` are not."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise


class Secrecy(IntEnum):
    NONE = 0
    # A secret if its value looks random: `STRIPE_KEY`, `DB_PASSWORD_PROD`, a member of `secrets`.
    POSSIBLE = 1
    CERTAIN = 2


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every secret name holds one of these.
CUES = words("pass pw secret token key cred auth cookie psk _pat")

_SECRET = re.compile(
    r"(?:password|passwd|passphrase|secret|token|apikey|secretkey|privatekey|accesskey|credentials?)$"
    r"|^(?:(?:db|admin|root|user|ssh|key|store|require)?pass|passcode|pwd|pw|psk|authorization|cookie)$"
)
_SECRET_KEYS = words("""
    api secret private master account shared preshared signing license licence auth hmac sas tls access client
""")
_POSSIBLE = words("key keys auth pat creds passwords secrets tokens apikeys")
# These say how the secret is held: `secret_string`, `private_key_pem`, `password_wo`.
_FORMS = words("value values string data text plaintext content contents pem openssh pkcs base b wo json material")
# A name that ends so describes a secret.
_DESCRIPTIONS = words("""
    id ids arn arns name names ref path file url uri endpoint type version hash sha md fingerprint checksum etag
    prefix suffix alias description label region project user username email ttl length policy algorithm stage stages
""")
# After one of these, the word names something else: `public_key`, `next_token`, `existingSecret`.
_QUALIFIERS = {
    "key": words("""
        public pub ssh host kms partition hash range sort s object tag cache resource id deposed config state
        idempotency dedup site
    """),
    "token": words("next page continuation creation change request idempotency invalid expired missing bad"),
    "secret": words("existing pull tls"),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# Values that stand for a secret kept elsewhere, or for none.
_NOT_A_SECRET = re.compile(
    r"""(?x)
    [*.•xX\s]* | \[(?:MASKED|REDACTED)\] | <<[-~]?\w+ | [|>][-+]? | <[\w -]+>
    | \((?:sensitive|known|write-only)[\w ,-]*\)
    | (?i:true|false|null|nil|none|yes|no|on|off|enabled|disabled|required|optional|default|auto|custom|all)
    | seconds | minutes | hours | days
    | (?i:bearer|basic|jwt|aws_iam|cognito_user_pools|aws4-hmac-sha256)
    | \$\{[^}]*\} | \$[A-Z_]+ | \$\([^)]*\) | \{\{.*\}\} | @Microsoft\.KeyVault\(.*\)
    | arn:aws[\w-]*:\S+ | projects/[^/\s]+/\S+ | /subscriptions/\S+ | alias/\S+
    | https://[\w.-]+(?:/[\w./-]*)? | [.~]{0,2}(?:/[a-z0-9_.-]+){2,}
    """
)
_TOKEN = re.compile(r"[^\s:]{12,}+")
_FILE = re.compile(r"\.[a-z]{2,4}$")
_RUN = re.compile(r"[A-Za-z0-9]{12,}")


@lru_cache(maxsize=4096)
def secrecy(name: str, parent: Secrecy = Secrecy.NONE) -> Secrecy:
    """How secret a value of this name is, inside a map or block that is as secret as `parent`."""
    parts = [word.lower() for word in _WORD.findall(name)]
    while parts and parts[-1] in _FORMS:
        parts.pop()
    if not parts:
        return parent
    last, before = parts[-1], parts[-2] if len(parts) > 1 else ""
    if last in _DESCRIPTIONS or parts[0] == "checksum" or before in _QUALIFIERS.get(last.removesuffix("s"), ()):
        return Secrecy.NONE
    if name == "PWD" or parts == ["key"]:  # the shell's directory; the key of a tag or an object
        return min(parent, Secrecy.POSSIBLE)
    if _SECRET.search(last) or (last == "key" and (before in _SECRET_KEYS or "secret" in parts)):
        return Secrecy.CERTAIN
    holds_a_key = any(first in _SECRET_KEYS and second == "key" for first, second in pairwise(parts))
    if parent or last in _POSSIBLE or holds_a_key or any(map(_SECRET.search, parts)):
        return Secrecy.POSSIBLE
    return Secrecy.NONE


def is_secret(value: str, level: Secrecy) -> bool:
    """Whether a value under a name of that secrecy is to be hidden."""
    if not level or _NOT_A_SECRET.fullmatch(value):
        return False
    return level is Secrecy.CERTAIN or looks_random(value)


def looks_random(value: str) -> bool:
    """A long word that mixes digits with both cases, or holds a long run of letters and digits."""
    if not _TOKEN.fullmatch(value) or _FILE.search(value) or not any(map(str.isdigit, value)):
        return False
    return value.lower() != value != value.upper() or any(
        not run.isalpha() and not run.isdigit() for run in _RUN.findall(value)
    )
