"""An error's text without what differs from one occurrence to the next: layout, names, ids and values."""

import re

MASK = "*"
# What a message means is at its start or its end. Every pattern in this package sees no more than this.
MAX_HEAD, MAX_TAIL = 3000, 1000

_DIGEST = re.compile(r"<redacted:\w+>|\*{3,}|\[(?:MASKED|REDACTED)\]")
_ESCAPE = re.compile(r"\\++(u00[0-9a-fA-F]{2}|[nrt\"'])")
_PAGE = re.compile(r"<(?:!doctype html|html)\b.*", re.IGNORECASE)
_HEADING = re.compile(r"<(?:title|h1)>([^<]*)", re.IGNORECASE)
_QUOTE_MARKS = str.maketrans("“”„‘’«»", '"""\'\'""')

# The keys under which APIs put their own sentence, as opposed to a value of the user's.
MESSAGE_KEY = r"(?i:\b(?:error_?)?(?:message|msg|description|summary)_?|\bdetails?|\berrors?|\btitle|\bdesc|\breason)"
_QUOTED_MESSAGE = re.compile(rf'"?{MESSAGE_KEY}"? ?[:=] ?\[? ?"(?=[^" ]* )')
_QUOTED = re.compile(r"""(?<!\w)(?:"(?![ ,}\]]|: )[^"]{0,300}+"|'(?! )[^']{0,300}+'|`[^`]{0,300}+`)(?!\w)""")

# Words that look like names, and that the rules read.
_TERMS = "x509|oauth2|http2|(?:re|in|non|pre|post)-(?:use|empty|existent|install|upgrade)"
_VALUE = re.compile(
    r"""
      \b[a-z][\w+]{1,20}://[^\s"'<>\]]*[^\s"'<>\].,:;)]          # URL
    | \barn:[^\s"',)]*[^\s"',).:]
    | \b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|\ ?[+-]\d\d:?\d\d)?(?:\ [A-Z]{3,4}\b)?
    | \b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\ )?(?:\d\d?\ )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\ \d+
    | (?<=\w=)[\w.-]*\w                                          # a setting's value
    | \((?:[\w ]++:?\ ?\*[ ,/]*+)++\)                         # the parts of an Azure id
    | \b(?!least)[a-z]{0,12}(?:east|west|north|south|central)[a-z]*\b(?![.-]?\w)   # a region
    | \b(?:[A-Z]\w++\ (?:North|South|East|West|Central)\b|(?:North|South|East|West|Central)\ [A-Z]\w++)(?:\ US)?
    | \bthe\ root\ module\b | \[[a-z]++\]
    | \[[0-9a-f]*:[0-9a-f:.]+\]                                  # IPv6
    | (?<![\w.-])[\w.-]++(?:\[(?:\d+|\*)\](?:\.[\w-]+)*+)++        # an address with keys
    | \([^\s()]*\)                                               # a name in parentheses
    | (?<![\w.-])(?!i/o\b)[\w~+%=.-]*+[/@\\][^\s"',;()\[\]{}]*[^\s"',;()\[\]{}.:]   # path or e-mail address
    """
    rf"| (?<![\w.-])(?!(?:{_TERMS})\b)(?=[\w.-]*?(?:\d|\w[.-]++\w))\w++(?:[.-]++\w++)*+  # not a plain word",
    re.VERBOSE,
)

_KINDS = (
    "account|alias|app|application|balancer|branch|bucket|called|catalog|certificate|channel|chart|client|cluster|"
    "collection|connection|container|dashboard|database|dataset|datastore|deployment|directory|disk|domain|entity|"
    "environment|file|firewall|folder|function|gateway|got|group|host|id|identifier|identity|image|index|instance|job|"
    "key|keypair|label|location|machine|member|module|monitor|name|named|namespace|network|node|object|org|"
    "organization|owner|path|pipeline|pod|policy|pool|prefix|principal|profile|project|queue|realm|record|region|"
    "registry|release|repo|repository|resource|role|rule|schema|secret|server|service|site|snapshot|space|stack|stage|"
    "stream|subnet|table|tag|team|template|tenant|topic|user|username|vault|view|vm|volume|warehouse|workspace|zone"
)
_LINKS = (
    "after|already|and|are|as|at|because|before|but|by|can|cannot|could|did|does|doesn't|exists|failed|for|from|has|"
    "have|in|is|isn't|may|must|not|of|on|or|should|still|to|under|until|was|were|when|which|while|will|with"
)
# Words that follow a kind of object and are not its name.
_ASPECTS = (
    r"access|address|capacity|change|count|credential|data|error|format|found|length|limit|password|permission|quota|"
    r"request|scope|size|state|status|that|the|token|type|update|value|\w{3,}(?:ed|tion|sion|ment|able)"
)
_VOCABULARY = re.compile(rf"(?:{_KINDS}|{_ASPECTS})s?|{_LINKS}", re.IGNORECASE)
_NAME_AFTER_KIND = re.compile(rf"\b(?:{_KINDS}) (?=(\w++)(?: (?:{_LINKS})\b| ?[^\w ']|$))", re.IGNORECASE)
_DELIMITED_NAME = re.compile(r"""["'(`](\w{3,})["')`]""")


def flatten(text: str) -> str:
    """One bounded line, without escapes, digests or the body of an error page."""
    if len(text) > MAX_HEAD + MAX_TAIL:
        text = f"{text[:MAX_HEAD]} {text[-MAX_TAIL:]}"
    text = _ESCAPE.sub(_unescape, _DIGEST.sub(MASK, text)).translate(_QUOTE_MARKS)
    return _PAGE.sub(_page_heading, " ".join(text.split()))


def mask(text: str) -> str:
    """Flattened text with only the words of its authors left, so that a bucket named `timeout` means nothing."""
    unquoted = _QUOTED.sub(_mask_quoted, _QUOTED_MESSAGE.sub(_open_message, text))
    return " ".join(_VALUE.sub(MASK, unquoted).split())


def mask_bare_names(masked: str, original: str) -> str:
    """Masks the plain words that `original` shows to be names: they follow a kind of object there, or are quoted."""
    found = {*_NAME_AFTER_KIND.findall(mask(original)), *_DELIMITED_NAME.findall(original)}
    names = {name for name in found if not _VOCABULARY.fullmatch(name)}
    return re.sub(r"\w+", lambda word: MASK if word[0] in names else word[0], masked)


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if code[0] == "u" else " " if code in "nrt" else code


def _page_heading(page: re.Match[str]) -> str:
    heading = _HEADING.search(page[0])
    return heading[1] if heading else ""


def _open_message(opening: re.Match[str]) -> str:
    """Drops a message's opening quote, so that the quotes inside it pair up."""
    return opening[0].replace('"', " ")


def _mask_quoted(quoted: re.Match[str]) -> str:
    """A quotation is a name or a value, unless it is a sentence in the place of a message: in a list or a field."""
    inside, before = quoted[0][1:-1], quoted.string[: quoted.start()][-10:].rstrip()
    is_message = inside.count(" ") >= 2 and before.endswith(("[", "(", ":", "=", " limit"))
    return _QUOTED.sub(MASK, inside) if is_message else MASK
