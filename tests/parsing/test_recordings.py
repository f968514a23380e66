"""Every recorded log against its exit code and against `show -json` of the same plan."""

import pytest

from ingest.parsing.identity import by_attribute, heading, origin
from ingest.parsing.upload import parse
from tests.recordings import history, history_names, recorded

WITH_ORACLES = [name for name in history_names() if any("oracle" in upload for upload in history(name)["runs"])]


def identities(change, hidden):
    """Text shows no empty block, no legacy empty string and, in old versions, no unknown block."""
    return {
        name: (heading(leaves), origin(leaves))
        for name, leaves in by_attribute(change.leaves).items()
        if name not in hidden and any(leaf.before or leaf.after or leaf.sensitive for leaf in leaves)
    }


@pytest.mark.parametrize("name", WITH_ORACLES)
def test_a_change_is_the_same_from_text_and_from_json(name):
    for upload in history(name)["runs"]:
        if "oracle" not in upload or upload["exit_code"] == 1:
            continue
        (text,), (oracle,) = (parse(recorded(name, upload[part])).runs for part in ("log", "oracle"))
        printed, listed = (
            {(c.address, c.deposed, c.action, c.previous_address, c.importing): c for c in run.changes}
            for run in (text, oracle)
        )
        assert printed.keys() == listed.keys()
        assert text.mode == oracle.mode
        for key, change in printed.items():
            # JSON has no masks before 0.15.
            hidden = {leaf.path[0] for leaf in change.leaves if leaf.sensitive and oracle.tool_version < "0.15"}
            assert identities(change, hidden) == identities(listed[key], hidden)


@pytest.mark.parametrize("name", [name for name in history_names() if not name.startswith("trap-incomplete")])
def test_a_log_says_what_its_exit_code_says(name):
    for upload in history(name)["runs"]:
        runs = parse(recorded(name, upload["log"])).runs

        assert any(run.errors for run in runs) == (upload["exit_code"] == 1)
        assert len(runs) == len({run.unit for run in runs})
        for run in runs:
            assert run.outcome != "unknown"
            assert run.complete or any(word in run.incomplete for word in ("failed", "targeted", "refresh-only"))
