"""What a person would hunt for in an error: its status, code, request id, attribute, panic site or lock."""

import re
from http import HTTPStatus

from ingest.diagnosis.masking import MAX_HEAD, flatten
from ingest.parsing.addresses import ADDRESS, KEY
from ingest.parsing.facts import Diagnostic

MAX_CLUE = 200
MAX_TRACE = 20_000

_REASONS = "|".join(status.phrase for status in HTTPStatus if status >= 400) + "|Unprocessable|Gateway Time-out"
_STATUS = (
    r"(?i:\bbut got|\bgot(?: HTTP)?(?: status| response)?(?: code)?) ([45]\d\d)\b",
    r"(?i:status(?:[ _-]?code)?|\bhttp(?:/[\d.]+| error| code)?|\bresponse(?: code)?|\bcode)[\"']?"
    r"(?: is| was| of)?[ :=(\[\"']{1,4}([45]\d\d)\b(?![.-]\d)",
    rf"(?<![\w./-])([45]\d\d)[ :(-]{{1,3}}(?i:{_REASONS})",
    r"(?i:\berror|\breturned(?: an?)?|\bresponded with|\breceived(?: an?)?|\bfailed with)[ :(\[]{1,3}([45]\d\d)\b(?![.-]\d)",
    r"\b(?:GET|PUT|POST|PATCH|DELETE|HEAD) \S+ ([45]\d\d)\b",
    r"(?:^|: )([45]\d\d)(?:[ :]|-[A-Z]|$)",
    r"[(\[]([45]\d\d)[)\]]",
)

_WORD = r"[A-Za-z][\w.]*[A-Za-z\d]"
_CAMEL = r"[A-Z][A-Za-z\d]*?[a-z\d][A-Z.][A-Za-z\d.]*+"
# An operation's name stands where a code does, and is told from one by its verb.
_OPERATION = (
    r"(?:Add|Attach|Associate|Authorize|Change|Create|Delete|Describe|Detach|Get|List|Modify|Put|Read|Register|Remove"
    r"|Run|Set|Start|Stop|Tag|Update)[A-Z](?![\w.]*(?:Exception|Error|Fault|Conflict|Failed|Exceeded|Found|Exists):)"
)
_LABEL = r"\w*(?:I[Dd]|Code|Message|Name|Type|Info|Time|URL|Url):"
_CODE = (
    r"\b(AADSTS\d+|ORA-\d+|E0000\d{3})\b",
    rf"\b(?:api error|with error:) (?!error)({_WORD}):",
    rf"(?i:\b(?:error[ _]?)?code|__type)_?\"?(?:: ?| ?= ?|>)\"?(?:[45]\d\d-)?(?!(?:Unknown|Failed|null|nil)\b)({_WORD})",
    rf"(?<![\w.])[45]\d\d-({_CAMEL}|Conflict)\b",
    rf"(?:^|[:,*] )(?!{_OPERATION}|{_LABEL})({_CAMEL}|Throttling|[A-Z]{{3,}}+(?:_[A-Z]++)++):(?: |$)",
    r"(?i:\breason|\bstatus|\berror|\btype)\"?: ?\"([A-Za-z]++(?:_[A-Za-z]++)++|[a-z]++(?:[A-Z][a-z]++)++)\"",
    r"googleapi: .*?(?:, |Reason: )([a-z]++(?:[A-Z][a-z]++)++)(?:,| More details|$)",
    r" \(([a-z]++(?:_[a-z]++)++)(?:, \w+)?\)$",
    r"\bSQLSTATE (\w{5})\b",
    r"\b(?:Error )?(\d{4}|\d{6}) \(\w{5}\):",
    r"\bError (\d{4}):",
    r"\"code\": ?(\d{4,6})\b",
    r"(?<=[a-z.]) \((\d{4,5})\)$",
)

_PATH = rf"\.?\w++(?:\.[\w-]++|{KEY}|\[cty\.[^\]]*\])*+"
_ATTRIBUTE = (
    rf"(?:invalid new value for|unexpected new value(?: for)?:?) (?=\.)({_PATH})",
    rf"(?:planned an invalid value|indicated an unknown value) for {ADDRESS}({_PATH})",
    r"(?i:\b(?:argument|attribute|block type|blocks of type|field|parameter|property))(?: named| name)?:? "
    r"[\"'`]([\w.\[\]]+)[\"'`]",
    r"\bexpected (?:length of |type of )?\"?([a-z][\w.]*)\"? to (?:be|not|contain|match)",
    r"\b[Ii]nvalid value for (?:field )?[\"'`]?([a-z]\w*[_.][\w.\[\]]*\w)",
    r"\"([\w.]+)\": (?:conflicts with|required field|one of|only one of|all of)",
    r"\b((?:spec|metadata|data)\.[\w.\[\]]+): (?:Invalid|Required|Forbidden|Unsupported|Duplicate|Too long)",
    r" at '([\w.]+)' failed to satisfy",
)

_DENIED_ACTION = (
    r"(?:to perform:?|allows the|perform action|permission to perform) '?([\w.-]+[:/][\w/.*]*[\w*])",
    r"(?i:permissions?|required)[ :\"'(]{1,4}([a-z]\w+\.\w+\.[\w.]*\w)",
    r"does not have ([a-z]\w+\.\w+\.\w+) (?:access|permission)",
    r"cannot (\w+ resource \"[\w/.-]+\")",
)

_REQUEST_ID = (
    r"(?i:\b(?:request|correlation|trace|tracking|activity)[ _-]?id)[\"']?[ :=\"']{1,4}([\w-][\w:/+=-]{5,})",
    r"\brequest \"?([0-9a-f]{8}-[0-9a-f-]{27})",
    r"\b(req-[0-9a-f-]{36})",
)

_PATTERNS = {
    clue: [re.compile(pattern) for pattern in patterns]
    for clue, patterns in {
        "http_status": _STATUS,
        "error_code": _CODE,
        "request_id": _REQUEST_ID,
        "attribute": _ATTRIBUTE,
        "denied_action": _DENIED_ACTION,
        "existing_id": (r"[Rr]esource with (?:the )?ID \"([^\"]+)\" already exists",),
        "lock_id": (r"Lock Info: ID: (?!Path:)(\S+)",),
        "lock_holder": (r"Lock Info: .*? Who: (?!Version:)(.+?) Version:",),
        "lock_created": (r"Lock Info: .*? Created: (\d[\d-]+ \d[\d:]+)",),
        "provider_version": (r"terraform-provider-[\w-]+?_v(\d+\.\d+\.\d+)",),
    }.items()
}

_PANIC = re.compile(r"^(?:panic|fatal error): (.+)", re.MULTILINE)
_FRAME = re.compile(r"^[ \t]*+([\w./%@-]++(?:\(\*?[\w\[\].]++\)|\[\.\.\.\])?[\w.]*+)\(", re.MULTILINE)
# The frames of Go and of the plugin libraries are the same for every panic.
_LIBRARY_FRAME = re.compile(r"(?!main\.)[a-z]+(?:[./]\w+$|/|\.\(|$)|.*(?:terraform-plugin-|go-cty|golang\.org)")


def find_clues(error: Diagnostic, text: str) -> dict[str, str]:
    """`text` is the error's summary and detail, flattened."""
    clues = {clue: _first(patterns, text) for clue, patterns in _PATTERNS.items()}
    if error.response:
        response = flatten(error.response)
        for clue in ("http_status", "error_code", "request_id"):
            clues[f"response_{clue}"] = "" if clues[clue] else _first(_PATTERNS[clue], response)
    clues |= _read_trace(error.trace[:MAX_TRACE] or error.detail[:MAX_HEAD])
    return {clue: value for clue, value in clues.items() if value}


def _first(patterns: list[re.Pattern[str]], text: str) -> str:
    return next((found[1] for pattern in patterns if (found := pattern.search(text))), "")


def _read_trace(trace: str) -> dict[str, str]:
    panic = _PANIC.search(trace)
    if not panic:
        return {}
    frames = [frame for frame in _FRAME.findall(trace, panic.end()) if not _LIBRARY_FRAME.match(frame)]
    own = [frame for frame in frames if "provider" in frame.lower()]
    return {"panic": panic[1].strip()[:MAX_CLUE], "frame": next(iter(own or frames), "")[-MAX_CLUE:]}
