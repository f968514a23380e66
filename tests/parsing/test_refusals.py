import gzip

import pytest

from ingest.parsing.limits import LimitError, Limits, UnreadableError
from ingest.parsing.upload import parse
from tests.parsing.samples import REFRESH, json_update, update, values


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "empty"),
        (b" \n", "empty"),
        (b"PK\x03\x04tfplan", "binary plan"),
        (b'{"version": 4, "terraform_version": "1.9.8", "lineage": "x"}', "state"),
        (b'{"format_version": "1.0", "values": {}}', "state"),
        (json_update({}, {}).encode()[:-9], "not a whole plan"),
        (b"npm test\nError: Cannot find module\n", "no Terraform"),
        ((REFRESH + update()).replace("\n", "").encode(), "--data-binary"),
        (gzip.compress(update().encode(), mtime=0)[:-9], "gzip"),
    ],
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        parse(data)


@pytest.mark.parametrize(
    ("data", "limit"),
    [(gzip.compress(b"x" * 3_000_000), "1 MiB"), (b"x" * 2_000_000, "1 MiB"), (b"\n" * 70_000, "65,536 lines")],
    ids=["packed", "plain", "lines"],
)
def test_size_is_limited(data, limit):
    with pytest.raises(LimitError, match=limit):
        parse(data, limits=Limits(max_bytes=1024 * 1024))


def nested_text(depth):
    return update("+ a = [\n" + "+ [\n" * (depth - 1) + "+ 1,\n" + "],\n" * depth)


def nested_json(depth):
    return json_update({}, {"a": "?"}).replace('"?"', "[" * depth + "1" + "]" * depth)


@pytest.mark.parametrize("nested", [nested_text, nested_json])
def test_nesting_is_limited(nested):
    assert values(nested(199)) == [(("a", *[0] * 199), None, 1)]
    for depth in (200, 20_000):
        with pytest.raises(LimitError, match="200 levels"):
            parse(nested(depth).encode())


def test_strings_come_out_storable():
    plan = json_update({"a": "x"}, {"a": "\0 \ud800 \U0001f600 \\u0000"})

    assert values(plan) == [(("a",), "x", "\ufffd \ufffd \U0001f600 \\u0000")]
