"""OpenTofu runs a configuration that leaks in every way it can, and none of it may survive."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import msgspec
import pytest

from ingest.diagnosis.reading import read_upload

KEY = b"test key"


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaky")
    shutil.copy(Path(__file__).with_name("leaky.tf"), folder)

    def tofu(*arguments, **environment):
        command, output = ["tofu", *arguments], {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=folder, env=os.environ | environment, check=False, **output).stdout

    def variables(number):
        return ["-var", f"round={number}", "-var", "db_password=hush-argument"]

    tofu("init")
    logs = {}
    logs["create"] = tofu("plan", "-out=first", *variables(1), TF_LOG="INFO") + tofu("apply", "first")
    logs["create.json"] = tofu("show", "-json", "first")
    logs["stream"] = tofu("plan", "-json", *variables(2))
    logs["update"] = tofu("plan", "-out=second", *variables(2))
    logs["update.json"] = tofu("show", "-json", "second")
    logs["failure"] = logs["update"] + tofu("apply", "second")
    return logs


def stored(parsed):
    return msgspec.json.encode(parsed).decode()


def leaves(parsed, address):
    change = next(change for change in parsed.runs[0].changes if change.address == address)
    return {leaf.path[1:]: leaf for leaf in change.leaves if leaf.path[0] == "triggers_replace"}


@pytest.mark.parametrize(
    ("log", "plan"),
    [
        ("create", "create.json"),
        ("update", "update.json"),
        ("stream", "update.json"),
        ("failure", "update.json"),
        ("update.json", None),
    ],
)
def test_no_secret_survives(printed, log, plan):
    parsed = read_upload(printed[log], printed.get(plan), key=KEY)

    assert b"hush" in printed[log]
    assert parsed.runs[0].changes
    assert re.findall(r".{0,60}hush.{0,30}", stored(parsed)) == []


def test_text_alone_loses_every_secret_that_has_a_name(printed):
    shown = stored(read_upload(printed["update"], key=KEY))

    assert re.findall(r"hush.(?:named|first|second|unchanged|url|env|yaml|pair|listed|output)", shown) == []


def test_text_and_json_give_the_same_digests(printed):
    text, plan = (
        leaves(read_upload(printed[name], key=KEY), "terraform_data.named") for name in ("update", "update.json")
    )
    pair = ("containers", 0, "environment", 0, "value")

    for path in [("password",), ("url",), pair]:
        assert text[path].redacted
        assert text[path].before != text[path].after
        assert (text[path].before, text[path].after) == (plan[path].before, plan[path].after)
    assert text["private_key",].after.split() == plan["private_key",].after.split()


def test_what_is_no_secret_stays_readable(printed):
    named = leaves(read_upload(printed["update"], printed["update.json"], key=KEY), "terraform_data.named")

    assert (named["name",].after, named["name",].redacted) == ("readable-2", False)
    assert named["token_ttl",].after == "2"
    assert named["containers", 0, "environment", 1, "value"].after == "8082"
    assert named["url",].after.endswith("@db/app")
    assert named["user_data",].after.startswith("#!/bin/sh\nexport DB_PASSWORD=<redacted:")


def test_secret_instance_key_has_one_digest_in_the_log_and_all_facts(printed):
    parsed = read_upload(printed["failure"], printed["update.json"], key=KEY)
    (address,) = {change.address for run in parsed.runs for change in run.changes if "<redacted:" in change.address}

    assert address in parsed.runs[0].refreshed
    assert f"# {address} will be updated in-place" in parsed.log


def test_stored_log_reads_again_to_the_same_facts(printed):
    first = read_upload(printed["update"], key=KEY)

    second = read_upload(first.log.encode(), key=KEY)

    assert second.log == first.log
    assert leaves(second, "terraform_data.named") == leaves(first, "terraform_data.named")
