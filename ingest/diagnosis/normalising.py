"""An error reduced to its fault: the start of its innermost message, and the clues that tell faults apart."""

import re

from ingest.diagnosis.clues import REASONS
from ingest.diagnosis.masking import MASK, MESSAGE_KEY, flatten, mask, mask_bare_names
from ingest.parsing.addresses import KEY
from ingest.parsing.facts import Diagnostic

# Past its first sentence, a message gives advice, lists and ids. A first sentence this short says too little.
FEW_WORDS = 5
MAX_WORDS = 30

_INDEX = re.compile(rf"{KEY}|\[cty\.[^\]]*\]|\.\d+\b")
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z*])")

_MESSAGE = re.compile(rf"{MESSAGE_KEY}\"? ?[:=] ?\[? ?\"(?=[^\" ]* )|\bMessage ?[:=] ?(?=\w)|\bdesc = ")
_MESSAGE_END = re.compile(r'"(?: ?[,}\]]+ ?(?:["{}\]]|$)|,? [A-Z]\w+(?: \w+)?[=:]|$)')

# What SDKs say of the request and the response, ahead of the API's own message.
_TRANSPORT = re.compile(
    r"""
      Original\ Error: | Service\ returned\ an\ error\. | \bwith\ (?:error|response): | \bgoogleapi:\ Error\ \d+:
    | \boperation\ error\ [\w ]+:\ \w+, | \bRequestID:\ [^\s,]*,(?:\ HostID:\ [^\s,]*,)?
    | \b(?i:GET|PUT|POST|PATCH|DELETE|HEAD)\ "?https?://\S+(?:\ \d{3}\b)?(?:\ \(request\ "[^"]*"\))?
    | \bbut\ got\ \d+\ instead | \bCode:\ \d+\.\ Errors: | \bgot\ error: | \berrors?(?:\(s\))?\ occurred:
    | \blast\ error:(?!\ %!s) | \bHTTP\ \d+\ response\ -\ Reason: | ,\ details: | \bHTTP\ status\ \d+:
    """,
    re.VERBOSE,
)
# And what they, and Terraform, say after it.
_TRAILER = re.compile(
    r"""
      (?i:\b(?:opc\ )?(?:request|correlation|trace|activity)[\ _-]?id\b)
    | \b(?:http\ )?status\ code:\ \d+(?:,\ request|\.|$)
    | ,\ (?:forbidden|conflict|invalid|aborted|required)$
    | \b(?:Suggestion|Lock\ Info|More\ details|Details|Encoded\ authorization\ failure\ message):
    | \((?:last\ state|timeout): | \blast\ error:\ %!s | \ Request:\ [A-Z]+\b | This\ is\ (?:always\ )?a\ bug
    | \ because\ no\ [\w-]+\ (?:control\ )?policy | \ with\ an\ explicit\ deny | \ on\ resource:
    | \[rate\ reset | To\ see\ which\ modules | (?:Terraform|OpenTofu)\ acquires | Operation\ failed:\ failed\ running
    """,
    re.VERBOSE,
)
_WRAPPER = re.compile(
    rf"""
      \W*(?:\[\w+\]\W*)?(?:errors?|err|failed|failure|unable|could\ ?n[o']t|cannot|can't|problem|there\ was|an\ error
        |(?!missing|nothing|something|string|billing|conflicting|existing)\w+ing)\b
    | .*\b(?:error|failed|message|response|body|instead)\W*$
    | .*\b(?:failed|unable)(?:\ to\b|,)
    | \W*(?:\w*|{REASONS.replace(" ", "[ ]")})\W*$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ACTION = re.compile(
    r"(?i)\b(?:errors?|failed|unable|could|cannot|not|to|for|when|while|or|the|an?|\w+ing|create|read|update|delete)\b"
)
_SOCKET = re.compile(r"\b(?:dial|read|write) (?:tcp|udp)\d? (?!lookup)\S+(?: (?:connect|read|write|connectex):)?")
_LOOKUP = re.compile(r"\blookup \S+(?: on \S+)?")
_STATE = re.compile(r"(?:(?<=to become )|(?<=unexpected state ))['\"]([\w, -]+)['\"]")
_COMMAND = re.compile(r"Error running command '\s*(\S*)(?:.*?)': (exit status \d+|signal: \w+)\.?(?: Output:(.*))?")
_EXIT = re.compile(r"(?i)\bexit(?:ed)?(?: with)? (?:status|code):? (\d+)")
# Their messages end with the name that they are about.
_ABOUT_A_NAME = {"already_exists", "not_found", "in_use"}
_VANISHED = "was present, but now absent"
_RELEASE = re.compile(r"releas|unlock")
_TOOL = re.compile(r"\b(?:OpenTofu|tofu)\b")


def normalise(error: Diagnostic, text: str) -> str:
    """`text` is the summary and detail, flattened."""
    clues = error.clues
    attribute = _INDEX.sub("", clues.get("attribute", ""))
    if error.category == "provider_crash":
        # A module's path changes with its major version and its owner.
        site = clues.get("panic_site", clues.get("frame", "")).rpartition("/")[2]
        return _join(mask(clues.get("panic") or flatten(error.summary)), site and f"in {site}")
    if error.category.startswith("inconsistent"):
        # One bug is reported once for each way in which it breaks an attribute.
        reason = attribute or mask(_TRAILER.split(text)[0]).rpartition(": ")[2]
        return f"{text.partition(': ')[0]}: {_VANISHED if _VANISHED in reason else reason}"
    if command := _COMMAND.search(text):
        program, ending, output = command.groups("")
        last_words = mask_bare_names(mask(output), text).split()[-2 * FEW_WORDS :]
        return _join(f"command {mask(program)}: {ending}:", *last_words)

    code, status = clues.get("error_code", ""), clues.get("http_status", "")
    if code and status <= "500":
        status = ""  # The code implies it, and not every SDK prints both.
    # A backend has one way to say that a lock is taken, and rewords it between versions.
    message = "" if code and error.category == "state_lock" else _reduce_message(error, text, code)
    exit_code = found[0].lower() if (found := _EXIT.search(text)) else ""
    step = "release" if error.category == "state_lock" and _RELEASE.search(error.summary) else ""
    marks = [step, attribute, clues.get("denied_action"), clues.get("limit"), exit_code]
    return _join(status, code, message, *(f"[{mark}]" for mark in marks if mark))


def _reduce_message(error: Diagnostic, text: str, code: str) -> str:
    plain = _STATE.sub(lambda state: re.sub(r"\W+", "_", state[1]), _TOOL.sub("Terraform", text))
    plain = _LOOKUP.sub("lookup:", _SOCKET.sub("", plain))
    message = mask_bare_names(mask(_innermost(plain, code)), plain).replace(code or "\0", "")
    parts = message.split(": ")
    while len(parts) > 1 and _WRAPPER.match(parts[0]) and _WORD.search("".join(parts[1:])):
        del parts[0]
    if error.category in _ABOUT_A_NAME and len(parts) > 1 and " " not in parts[-1]:
        parts[-1] = MASK
    first, *others = _SENTENCE_END.split(": ".join(parts), 2)
    fault = first if len(_WORD.findall(first)) >= FEW_WORDS else _join(first, *others[:1])
    if not error.address and not error.provider and len(_WORD.findall(fault)) < FEW_WORDS:
        # With no resource type, the outer message is all that tells one "access denied" from another.
        outer, separator, _ = mask_bare_names(mask(text), text).partition(": ")
        if separator and (subject := _ACTION.sub("", outer).strip()):
            fault = f"{fault} ({subject})"
    return " ".join(fault.split()[:MAX_WORDS]).strip(' .,:"{}')


def _innermost(text: str, code: str) -> str:
    """The API's own message, without what the provider and its SDK put around it."""
    before_code, _, after_code = text.partition(code) if code else (text, "", "")
    if opening := _MESSAGE.search(after_code) or _MESSAGE.search(text):
        message = _MESSAGE_END.split(opening.string[opening.end() :], 1)[0]
    elif after_code.startswith((":", "): ", ". ")) or (after_code.startswith(", ") and before_code.endswith("-")):
        message = after_code.lstrip(":,.) ")
    else:
        message = next((part for part in reversed(_TRANSPORT.split(text)) if _WORD.search(part)), "")
    head = _TRAILER.split(message, 1)[0]
    return head if code or _WORD.search(head) else message


def _join(*parts: str) -> str:
    return " ".join(" ".join(parts).replace(f"{MASK} {MASK}", MASK).split())
