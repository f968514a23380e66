"""What is done to a log on its way must not change what it says."""

import gzip
import re

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.parsing.limits import UnreadableError
from ingest.parsing.upload import parse
from tests.recordings import history, history_names, recorded

LOGS = st.sampled_from(
    [
        (name, upload["log"])
        for name in history_names()
        if not name.startswith(("wrapped", "debug"))
        for upload in history(name)["runs"]
    ]
).map(lambda log: recorded(*log).decode())


def prefixed(prefix):
    return lambda log: "".join(f"{prefix}{line}\n" for line in log.split("\n"))


WRAPPERS = {
    "github": prefixed("2026-02-28T12:40:45.9047159Z "),
    "gh run view": prefixed("infra\tRun plan\t2026-02-28T12:40:45.9047159Z "),
    "gitlab": prefixed("2026-01-02T03:04:05.123456Z 01O "),
    "jenkins": prefixed("[2026-01-02T03:04:05.123Z] \x1b[8mha:////4Mz+/Q==\x1b[0m"),
    "jenkins, copied": prefixed("16:08:27  "),
    "jenkins, own format": prefixed("[16:08:27] "),
    "cloudwatch": prefixed("2026-05-12T09:14:22.123+02:00\t"),
    "buildkite": prefixed("\x1b_bk;t=1767323045123\x07"),
    "codebuild": lambda log: f"[Container] 2026/05/12 09:14:22 Running command tofu plan\n{log}\n[Container] Done\n",
    "colour": lambda log: re.sub(r"(?<= )(be|to|=)(?= )", "\x1b[1;38;5;9m\\1\x1b[0m", log),
    "prose": lambda log: f"Hello,\nthis is what we get:\n\n```\n{log}\n```\nAny ideas?\n",
}
ENCODINGS = {
    "utf-8": str.encode,
    "bom": lambda log: log.encode("utf-8-sig"),
    "crlf": lambda log: log.replace("\n", "\r\n").encode(),
    "powershell": lambda log: log.replace("\n", "\r\n").replace("│", "Γöé").replace("╷", "Γò╖").encode("utf-16"),
    "gzip": lambda log: gzip.compress(log.encode()),
}


def facts(data):
    return re.sub(r',?"log_line":\d+', "", msgspec.json.encode(parse(data).runs).decode())


@pytest.mark.parametrize("wrapper", WRAPPERS)
@given(log=LOGS, encoding=st.sampled_from(sorted(ENCODINGS)))
def test_wrapping_and_encoding_change_nothing(wrapper, log, encoding):
    assert facts(ENCODINGS[encoding](WRAPPERS[wrapper](log))) == facts(log.encode())


@settings(max_examples=600)
@given(log=LOGS, share=st.integers(1, 1000))
def test_a_log_cut_anywhere_is_never_taken_for_clean(log, share):
    data = log.encode()
    whole = {run.unit: run for run in parse(data).runs}
    try:
        runs = parse(data[: len(data) * share // 1000]).runs
    except UnreadableError:
        return
    for run in (run for run in runs if run.unit in whole):
        planned = [(change.address, change.action, change.leaves) for change in whole[run.unit].changes]
        if run.outcome == "no_changes":
            assert not planned
        if run.complete:
            assert [(change.address, change.action, change.leaves) for change in run.changes] == planned


@settings(max_examples=150)
@given(log=LOGS.filter(lambda log: "STDOUT" not in log and "\x1b" not in log))
def test_lost_indentation_gives_the_same_changes_or_says_why_not(log):
    (whole,) = parse(log.encode()).runs
    flat = parse(re.sub(r"(?m)^ +", "", log).encode()).runs[0]

    assert not flat.complete or flat.changes == whole.changes
    assert flat.complete == whole.complete or "EOT" in log


@settings(max_examples=300)
@given(log=LOGS, random=st.randoms(use_true_random=True))
def test_a_scrambled_log_is_read_or_refused(log, random):
    lines = log.split("\n")
    for _ in range(8):
        line = random.choice(lines)
        lines[random.randrange(len(lines))] = line[: random.randrange(2 * len(line) + 1)]
    try:
        runs = parse("\n".join(lines).encode()).runs
    except UnreadableError:
        return
    assert msgspec.json.decode(msgspec.json.encode(runs))
