"""Sorts the lines of a log by the Terragrunt unit or Atlantis project that printed them."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from ingest.parsing.decoding import as_displayed
from ingest.parsing.landmarks import COMMAND
from ingest.parsing.values import storable


class Unit(msgspec.Struct):
    name: str
    lines: list[str]
    # Where each line stands in the log, counted from 1.
    numbers: Sequence[int]
    # Terragrunt's own errors, which matter where the tool printed none.
    complaints: list[tuple[int, str]] = []


class _Record(msgspec.Struct):
    """A line of Terragrunt's, in any of its log formats."""

    level: str
    msg: str
    unit: str = msgspec.field(default="", name="working-dir")
    tool: str = msgspec.field(default="", name="tf-path")


_LEVELS = "STDOUT|STDERR|ERROR|WARN|INFO|DEBUG|TRACE"
_LEVEL = f"({_LEVELS})"
_PRETTY = re.compile(rf"\d\d:\d\d:\d\d\.\d{{3}} {_LEVEL} *+(?:\[([^\]]*+)\] ?)?(?:([\w.-]++):(?: |$))?(.*)")
_KEY_VALUE = re.compile(r"time=\S++ level=(\w++) (?:prefix=(\S++) )?(?:tf-path=(\S++) )?msg=(.*)")
_OLD_PREFIX = re.compile(r" prefix=\[([^\][]*+)\] *+$")
_TOOL = re.compile(r"terraform|tofu|^tf", re.IGNORECASE)
_TERRAGRUNT = re.compile(rf'\n(?:\d\d:\d\d:\d\d\.\d{{3}} {_LEVEL} |time=\S++ level=|\{{"time":)')
# These are followed, without prefixes, by output that was already printed once.
_REPEAT = re.compile(r"Failed to execute|invocation failed|errors? occurred|finished with an error|retryable error")
_NEXT_STEP = re.compile(rf"##\[|\[Pipeline\] |{COMMAND}")
_CACHE = re.compile(r"/?\.terragrunt-cache/.*")
_ANNOUNCED = re.compile(r"- (?:Unit|Module) (\S++)$", re.MULTILINE)
_STACK = re.compile(r"The stack at (/\S++) will be processed")
_FOLDER = re.compile(r'(?:"working-dir": ?"|- Unit )([^\s"\\]{1,1000}+)')

# Old Terragrunt and Jenkins's parallel branches put a bare name first. Only a name seen before the tool's words counts.
_NAMED = re.compile(
    rf"\n\[(?!(?:{_LEVELS})\])([^\]\s]{{1,300}}+)\] "
    r"(?:Initializing |Plan: \d|No changes\. |Apply complete!|(?:Terraform|OpenTofu) will |│ )"
)
_PROJECT = re.compile(
    r"(?:Ran \w++ for|### \d++\.) (?:project: `([^`\n]++)` )?dir: `([^`\n]++)` workspace: `([^`\n]++)`"
)
# Atlantis moves an output's first line to the margin, but not the heredoc that is measured from it.
_OUTDENTED_OUTPUT = re.compile(r"\n([-+~!] \S++ ++= )")
_COMMENT_BREAK = re.compile(
    r"```\w*+$|</details>|<details><summary>|<br>|\*\*Warning\*\*: Output length|Continued (?:\w++ output )?from prev"
)


def mixes_units(log: str) -> bool:
    """Whether Terragrunt announces several units. Without their prefixes, their lines cannot be told apart."""
    return bool(_TERRAGRUNT.search(f"\n{log}")) and len(set(_ANNOUNCED.findall(log))) > 1


def split_units(log: str) -> list[Unit]:
    """The units in the order of their first lines. The one named "" is the upload's own workspace."""
    framed = f"\n{log}"
    terragrunt, names = bool(_TERRAGRUNT.search(framed)), set(_NAMED.findall(framed))
    del framed
    atlantis = "` workspace: `" in log
    lines = (_OUTDENTED_OUTPUT.sub(r"\n  \1", log) if atlantis else log).split("\n")
    if not (terragrunt or names or atlantis):
        return [Unit("", lines, range(1, len(lines) + 1))]
    sorter = _Sorter(names, _root_of(log))
    for number, line in _without_comment_breaks(lines) if atlantis else enumerate(lines, 1):
        sorter.take(number, line)
    return list(sorter.units.values())


def _root_of(log: str) -> str:
    """The folder that Terragrunt ran in. Its JSON log gives a unit's whole path for `init`, and later the rest only."""
    if stack := _STACK.search(log):
        return stack[1]
    folders = set(_FOLDER.findall(log))
    whole = min((folder for folder in folders if folder.startswith("/")), default="")
    roots = (whole[:at] for at in range(1, len(whole)) if whole[at] == "/" and whole[at + 1 :] in folders)
    return next(roots, whole if len(folders) == 1 else "")


class _Sorter:
    def __init__(self, names: set[str], root: str) -> None:
        self.units: dict[str, Unit] = {}
        self._numbers: dict[str, list[int]] = {}
        self._names = names
        self._root = root
        self._project = ""
        self._repeating = False

    def take(self, number: int, line: str) -> None:
        if record := _record(line):
            self._take_record(number, record)
        elif project := _PROJECT.match(line):
            self._project, self._repeating = _project_name(*project.groups()), False
        elif line.startswith("[") and (name := line[1:].partition("]")[0]) in self._names:
            self._add(name, number, line[len(name) + 3 :])
        elif not self._repeating or _NEXT_STEP.match(line):
            self._repeating = False
            self._add("", number, line)

    def _take_record(self, number: int, record: _Record) -> None:
        level = record.level.upper()
        if record.tool or level in ("STDOUT", "STDERR"):
            self._repeating = False
            for line in record.msg.removesuffix("\n").split("\n"):
                self._add(record.unit, number, line)
            return
        self._repeating = bool(_REPEAT.search(record.msg))
        if level == "ERROR" and not self._repeating and record.msg.strip():
            self._unit(record.unit).complaints.append((number, record.msg.strip()))

    def _add(self, path: str, number: int, line: str) -> None:
        unit = self._unit(path)
        unit.lines.append(line)
        self._numbers[unit.name].append(number)

    def _unit(self, path: str) -> Unit:
        name = _tidy(f"{self._project}/{_CACHE.sub('', path.removeprefix(self._root))}") if path else self._project
        if name not in self.units:
            self.units[name] = Unit(name, [], self._numbers.setdefault(name, []))
        return self.units[name]


def _record(line: str) -> _Record | None:
    if found := _PRETTY.match(line):
        level, unit, tool, message = found.groups("")
        if tool and not level.startswith("STD") and not _TOOL.search(tool):  # the first word of a message of its own
            tool, message = "", f"{tool}: {message}"
        return _Record(level, message, unit, tool)
    if found := _KEY_VALUE.match(line):
        level, unit, tool, message = found.groups("")
        if old := _OLD_PREFIX.search(message):
            unit, message = old[1], message[: old.start()]
        return _Record(level, message, unit, tool)
    if line.startswith('{"time":'):
        try:
            record = msgspec.json.decode(storable(line), type=_Record)
        except (msgspec.DecodeError, RecursionError):
            return None
        record.msg = as_displayed(record.msg)
        return record
    return None


def _project_name(project: str | None, directory: str, workspace: str) -> str:
    return _tidy(project or (directory if workspace == "default" else f"{directory}/{workspace}"))


def _tidy(path: str) -> str:
    return "/".join(step for step in path.replace("\\", "/").split("/") if step not in ("", "."))


def _without_comment_breaks(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Atlantis splits long output over comments, wherever the limit falls."""
    held: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if _COMMENT_BREAK.match(line) or (held and not line):
            held.append((number, line))
            continue
        if not any(text.startswith("Continued") for _, text in held):
            yield from held
        held = []
        yield number, line
    yield from held
