"""Takes off what CI systems put around the tool's output, and takes out the documents that must not be kept."""

import re

# The patterns start at a line end rather than at `^`, which is several times faster to search for.
_GITLAB = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z\ [0-9a-f]{2}[OE]"
_TIME = r"\d\d:\d\d:\d\d(?:\.\d++)?+"
_GITLAB_CONTINUATION = re.compile(rf"\n{_GITLAB}\+")
_TIMESTAMP = re.compile(
    rf"""\n(?:
        {_GITLAB}
        # GitHub, Azure and CloudWatch; `gh run view` puts the job and the step first.
        # TF_LOG's own times have three decimals.
      | (?:[^\t\n\ ][^\t\n]{{0,200}}+\t[^\t\n]{{1,200}}+\t)?
        \d{{4}}-\d\d-\d\dT{_TIME}(?:Z|[+-]\d\d:\d\d)
        (?:(?<!\.\d{{3}}Z)|(?!\ \[(?:TRACE|DEBUG|INFO|WARN|ERROR)\]))
        # Jenkins, whose format can be set, and Buildkite's downloads
      | \[(?:\d{{4}}-\d\d-\d\d[T\ ])?{_TIME}(?:Z|[+-]\d\d:?\d\d)?\]
      | \d{{4}}-\d\d-\d\d\ {_TIME}
    )(?:[\ \t]|(?=\n))""",
    re.VERBOSE,
)
_ANY_TIME = re.compile(r":\d\d:\d\d")
# Jenkins, copied from the page: the time is followed by one space or by two.
_CLOCK = re.compile(r"\n\d\d:\d\d:\d\d(?: |(?=\n))")
_CLOCK_AND_ONE_SPACE = re.compile(r"\n\d\d:\d\d:\d\d \S")
_CLOCK_AND_TWO_SPACES = re.compile(r"\n\d\d:\d\d:\d\d {0,2}")
# Before v3, setup-terraform's wrapper printed the whole output a second time, on one line.
_WRAPPER_COPY = re.compile(r"\n(?:::debug::|##\[debug\]|::set-output name=)std(?:out|err):[^\n]*+")
# Windows PowerShell reports the first line of standard error as an error of its own.
_POWERSHELL = re.compile(
    r"\n(?:terraform|tofu|terragrunt)(?:\.exe)? :(?: |(?=\n))([^\n]*+)\nAt (?:[^\n]*+\n){1,8}?"
    r" *+\+ FullyQualifiedErrorId : NativeCommandError *+(?:\n *+(?=\n))?"
)

# With its keys in the tool's order, or sorted.
_DOCUMENT = re.compile(
    r'\{\s*+"(?:(?:format_version|version)": ?[^,\n]{1,8},\s*+"terraform_version"|applyable": ?(?:true|false),'
    r'|configuration": ?\{\s*+"(?:provider_config|root_module)"|checks": ?\[\s*+\{\s*+"address": ?\{)'
)
_STATE_DUMP_EVENT = re.compile(r'\n\{"@level":"\w++","@message":"Emergency state dump"[^\n]*+')
_DOCUMENT_NOTE = "[A plan or state in JSON was printed here. It holds secrets in clear, so it is not kept.]"


def without_ci_prefixes(text: str) -> str:
    """Each prefix goes with one space only: the indentation after it is data."""
    framed = f"\n{text}\n"
    if _ANY_TIME.search(framed):
        framed = _TIMESTAMP.sub("\n", _GITLAB_CONTINUATION.sub("", framed))
    if _CLOCK.search(framed):
        framed = (_CLOCK if _CLOCK_AND_ONE_SPACE.search(framed) else _CLOCK_AND_TWO_SPACES).sub("\n", framed)
    framed = _POWERSHELL.sub(r"\n\1", _WRAPPER_COPY.sub("", framed))
    return _STATE_DUMP_EVENT.sub(f"\n{_DOCUMENT_NOTE}", framed).removeprefix("\n")[:-1]


def take_documents(text: str) -> tuple[str, list[str]]:
    """The log with a note in place of each JSON plan or state that it prints, and those documents."""
    kept, documents, position = [], [], 0
    while found := _DOCUMENT.search(text, position):
        end = _document_end(text, found)
        kept += [text[position : found.start()], _DOCUMENT_NOTE]
        documents.append(text[found.start() : end])
        position = end
    return "".join([*kept, text[position:]]), documents


def _document_end(text: str, opening: re.Match[str]) -> int:
    if "\n" not in opening[0]:
        end = text.find("\n", opening.end())
        return len(text) if end < 0 else end
    # Laid out over lines, it closes at the first line that is indented less than its first key.
    indentation = len(opening[0].split("\n")[1]) - len(opening[0].split("\n")[1].lstrip())
    closing = re.compile(rf"\n {{0,{max(indentation - 1, 0)}}}+\}}(?![,\]]|\n *+[\]}}])").search(text, opening.end())
    return closing.end() if closing else len(text)
