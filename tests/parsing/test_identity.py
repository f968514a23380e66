import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.parsing.identity import by_attribute, heading, origin
from tests.parsing.samples import json_update, leaves, update

VALUES = st.recursive(
    st.sampled_from([None, 0, 1, True, "", "a", "b", "a\nb\n", '{"a":1}']),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "k"]), inner),
    max_leaves=8,
)


def changing(before, after):
    return leaves(json_update({"v": before}, {"v": after}))


def block(name, value):
    return {"name": name, "value": value}


@pytest.mark.parametrize(
    ("body", "before", "after"),
    [
        ('~ v = [\n  - "a",\n    "b",\n    "c",\n  + "a",\n  ]', list("abc"), list("bca")),
        ('~ v = [\n  + "b",\n    "a",\n  - "b",\n  ]', list("ab"), list("ba")),
        ('~ v = [\n  - "a",\n    "b",\n # (1 unchanged element hidden)\n "d",\n + "a",\n ]', [*"abcd"], [*"bcda"]),
        ('~ v = [\n  ~ "a" -> "b",\n  ~ "b" -> "c",\n  ]', list("ab"), list("bc")),
        ('~ v {\n name = "n"\n ~ value = 1 -> 2\n }', [block("m", 1), block("n", 1)], [block("m", 1), block("n", 2)]),
        (
            '- v {\n - name = "n"\n - value = 1\n }\n+ v {\n + name = "n"\n + value = 2\n }',
            [block("n", 1)],
            [block("n", 2)],
        ),
        ("~ v = <<-EOT\n      a\n    - b\n    + c\n  EOT", "a\nb\n", "a\nc\n"),
        ("~ v = <<-EOT\n      one\n  EOT", "one", "one\n"),
        ("~ v = jsonencode( # whitespace changes\n {\n a = 1\n }\n )", '{"a": 1}', '{"a":1}'),
        ('- v = "a" -> null', "a", ""),
        ("~ v = {\n ~ timeouts = {\n ~ a = 1 -> 2\n }\n }", {"timeouts": {"a": 1}}, {"timeouts": {"a": 2}}),
        (
            "~ v {\n  name = <<-EOT\n      a\n      b\n  EOT\n ~ value = 1 -> 2\n }",
            [block("a\nb", 1)],
            [block("a\nb", 2)],
        ),
        ('~ v = [\n - "a",\n + "",\n ]', ["a"], [""]),
    ],
)
def test_text_and_json_agree_however_they_are_aligned(body, before, after):
    text, json = leaves(update(body)), changing(before, after)

    assert (heading(text), origin(text)) == (heading(json), origin(json))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ((list("abc"), list("ac")), (list("ac"), list("a"))),
        ((list("ab"), list("ba")), (list("ba"), list("ab"))),
        (([block("m", 0)], [block("m", 1)]), ([block("n", 0)], [block("n", 1)])),
        (([{"a": 1, "b": 1}], [{"b": 1}]), ([{"a": 1, "b": 1}], [{"a": 1}])),
        ((0, 1), (0, "1")),
        ((0, 1), (0, True)),
    ],
)
def test_different_changes_differ(one, other):
    assert heading(changing(*one)) != heading(changing(*other))


@pytest.mark.parametrize("wrap", [lambda value: value, lambda value: [block("n", value)]])
@pytest.mark.parametrize("target", ["z", None])
def test_where_a_value_comes_from_does_not_matter(wrap, target):
    assert heading(changing(wrap("x"), wrap(target))) == heading(changing(wrap("y"), wrap(target)))


@given(VALUES, VALUES)
def test_a_change_heads_to_where_its_undoing_comes_from(before, after):
    done, undone = by_attribute(changing(before, after)), by_attribute(changing(after, before))

    assert {name: heading(group) for name, group in done.items()} == {
        name: origin(group) for name, group in undone.items()
    }


def test_each_key_of_a_map_is_an_attribute_and_a_block_is_one():
    body = '~ tags = {\n + "a/b" = "1"\n + "Env" = "2"\n }\n~ disk {\n ~ size = 1 -> 2\n }'

    assert list(by_attribute(leaves(update(body)))) == ['tags["a/b"]', "tags.Env", "disk"]
