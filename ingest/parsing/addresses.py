"""Resource addresses and attribute paths. Instance keys hold any text, so neither is ever split on a dot."""

import json
import re

from ingest.parsing.facts import Path

KEY = r'\[(?:\d++|"(?:[^"\\\n]++|\\.)*+")\]'
NAME = r"[^\W\d][\w-]*+"
ADDRESS = rf"(?:module\.{NAME}(?:{KEY})?\.)*(?:data\.|ephemeral\.)?{NAME}\.{NAME}(?:{KEY})?"

_KEY = re.compile(KEY)
_NAME = re.compile(NAME)


def without_keys(address: str) -> str:
    """`module.a["x"].t.n[0]` is `module.a.t.n`."""
    return _KEY.sub("", address) if "[" in address else address


def resource_type(address: str) -> str:
    steps = without_keys(address).split(".")
    return steps[-2] if len(steps) > 1 else ""


def is_managed(address: str) -> bool:
    """Whether it is neither a data source nor ephemeral. A module may be named `data`."""
    return without_keys(address).count(".") % 2 == 1


def implied_provider(address: str) -> str:
    """The provider's local name. Only `show -json` knows better."""
    return resource_type(address).partition("_")[0]


def attribute_name(path: Path) -> str:
    """A path as HCL spells it: `rule[0].port`, `tags["kubernetes.io/role"]`."""
    steps = (
        f".{step}" if isinstance(step, str) and _NAME.fullmatch(step) else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")
