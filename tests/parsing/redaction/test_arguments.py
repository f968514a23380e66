"""Flags in lists of arguments. `§` stands for the secret."""

import json

import msgspec
import pytest

from ingest.diagnosis.reading import read_upload
from tests.parsing.redaction.test_text import KEY, SECRET, masked


@pytest.mark.parametrize(
    "text",
    [
        '["serve","--password","§","--port","80"]',
        "['redis-server', '--requirepass', '§']",
        'Executing: ["login" "-token" "§" "prod"]',
        r'"[{\"command\":[\"--api-key\",\"§\",\"run\"]}]"',
        '[\n  "--password",\n  "§"\n]',
        '  + "--password",\n  + "§",\n  + "serve",',
        '  - "--password",\n  - "§",\n  + "serve",',
        '    "--password",\n  - "§",\n  - "old",\n  + "§",\n  + "new",',
        '    "--password",\n  ~ "§" -> "§",\n    "serve",',
        '    "--password",\n    "§",\n  + "serve",',
        "args:\n- --password\n- §\n- serve",
        '    - --password\n  - - §\n  + - "§"\n    - serve',
        "    - --password\n    - §\n  + - serve",
    ],
)
def test_the_member_after_a_secret_flag_is_hidden(text):
    assert masked(text.replace("§", SECRET)) == text


@pytest.mark.parametrize(
    "text",
    [
        '["--ask-password", "--verbose"]',
        '["--password-file", "app.txt"]',
        '["--password", "$(DB_PASSWORD)"]',
        '["password", "username"]',
        '    "--password",\n    # (2 unchanged elements hidden)\n  + "serve",',
        '  + "--ask-password",\n]',
        "args:\n- --ask-password\nimage:",
        "unknown flag --password\nUsage",
    ],
)
def test_other_members_stay(text):
    assert masked(text) == text


@pytest.mark.parametrize("held", [list, json.dumps])
def test_a_json_plan_alone_loses_a_changed_value_whose_flag_stays(held):
    before, after = ({"args": held(["--password", f"{SECRET}-{number}"])} for number in (1, 2))
    change = {"address": "a_b.c", "change": {"actions": ["update"], "before": before, "after": after}}
    plan = {"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {}, "resource_changes": [change]}

    parsed = read_upload(json.dumps(plan).encode(), key=KEY)

    [leaf] = parsed.runs[0].changes[0].leaves
    assert leaf.before != leaf.after
    assert SECRET not in msgspec.json.encode(parsed).decode()
