"""An error's text without what differs from one occurrence to the next: layout, names, ids and values."""

import re

MASK = "*"
# What a message means is at its start or its end. Every pattern in this package sees no more than this.
MAX_HEAD, MAX_TAIL = 3000, 1000

_DIGEST = re.compile(r"<redacted:\w+>|\*{3,}|\[(?:MASKED|REDACTED)\]")
_ESCAPE = re.compile(r"\\++(u00[0-9a-fA-F]{2}|[nrt\"'])")
_PAGE = re.compile(r"<(?:!doctype html|html)\b.*", re.IGNORECASE)
_HEADING = re.compile(r"<(?:title|h1)>([^<]*)", re.IGNORECASE)
_QUOTE_MARKS = str.maketrans("“”„‘’«»", "\"\"\"''\"\"")

# The keys under which APIs put their own sentence, as opposed to a value of the user's.
MESSAGE_KEY = r"(?i:\b(?:error_?)?(?:message|msg|description|summary)_?|\bdetails?|\berrors?|\btitle|\bdesc|\breason)"
_QUOTED_MESSAGE = re.compile(rf'{MESSAGE_KEY}"? ?[:=] ?\[? ?"(?=[^" ]* )')
_QUOTED = re.compile(r"""(?<!\w)(?:"(?![ ,}\]]|: )[^"]{0,300}+"|'(?! )[^']{0,300}+'|`[^`]{0,300}+`)(?!\w)""")
_LONGEST_NAME = 4

_VALUE = re.compile(
    r"""
      \b[a-z][\w+]{1,20}://[^\s"'<>\]]*[^\s"'<>\].,:;)]          # URL
    | \barn:[^\s"',)]*[^\s"',).:]
    | \b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|\ ?[+-]\d\d:?\d\d)?(?:\ [A-Z]{3,4}\b)?
    | \b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\ )?(?:\d\d?\ )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\ \d+
    | \[[0-9a-f]*:[0-9a-f:.]+\]                                  # IPv6
    | (?<=\w)\ ?\((?:[^\s()]*)\)                                 # a name in parentheses
    | (?<![\w.-])(?!i/o\b)[\w~+%=.-]*+[/@\\][^\s"',;()\[\]{}]*[^\s"',;()\[\]{}.:]   # path or e-mail address
    | (?<![\w.-])(?!(?:x509|oauth2|http2)\b)(?=[\w.-]*?(?:\d|\w[.-]+\w))\w++(?:[.-]++\w++)*+   # not a plain word
    """,
    re.VERBOSE,
)


def flatten(text: str) -> str:
    """One bounded line, without escapes, digests or the body of an error page."""
    if len(text) > MAX_HEAD + MAX_TAIL:
        text = f"{text[:MAX_HEAD]} {text[-MAX_TAIL:]}"
    text = _ESCAPE.sub(_unescape, _DIGEST.sub(MASK, text)).translate(_QUOTE_MARKS)
    return _PAGE.sub(_page_heading, " ".join(text.split()))


def mask(text: str) -> str:
    """Flattened text with only the words of its authors left, so that a bucket named `timeout` means nothing."""
    return _VALUE.sub(f" {MASK}", _QUOTED.sub(_mask_quoted, _QUOTED_MESSAGE.sub(_open_message, text))).replace("  ", " ")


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
    inside = quoted[0][1:-1]
    return inside if inside.count(" ") >= _LONGEST_NAME else MASK
