"""Gathers the strings that a JSON plan marks as sensitive, so that their unmarked copies can be found."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Raw

from ingest.parsing.plan_schema import Module, Plan
from ingest.parsing.values import load

# A provider's arguments have no masks, so only their names tell.
_CREDENTIAL = re.compile(r"password|passwd|passphrase|secret|token|credential|(?:api|access|private|client)_?key|^key$")
_NOT_THE_VALUE = re.compile(r"_(?:file|files|path|url|uri|endpoint|id|name|type|ttl)$")


def marked_strings(plan: Plan, max_depth: int) -> set[str]:
    found: set[str] = set()
    for value, mask in _masked(plan):
        if b"true" in bytes(mask):
            found.update(_under(load(value, max_depth), load(mask, max_depth)))
    for value in _declared(plan):
        found.update(_under(load(value, max_depth), True))
    for expression in _sensitive_arguments(plan.configuration.root_module):
        found.update(_constants(load(expression, max_depth), secret=True))
    for provider in plan.configuration.provider_config.values():
        expressions = {name: load(expression, max_depth) for name, expression in provider.expressions.items()}
        found.update(_constants(expressions, secret=False))
    return found - {""}


def _masked(plan: Plan) -> Iterator[tuple[Raw, Raw]]:
    resources = [*(plan.resource_changes or []), *(plan.resource_drift or [])]
    resources += [deferral.resource_change for deferral in plan.deferred_changes or []]
    for delta in [*(resource.change for resource in resources), *(plan.output_changes or {}).values()]:
        yield delta.before, delta.before_sensitive
        yield delta.after, delta.after_sensitive
    for values in filter(None, (plan.prior_state.values, plan.planned_values, plan.values)):
        yield from ((resource.values, resource.sensitive_values) for resource in values.root_module.walk())


def _declared(plan: Plan) -> Iterator[Raw]:
    """The values of the outputs and variables that are declared sensitive."""
    for values in filter(None, (plan.prior_state.values, plan.planned_values, plan.values)):
        yield from (output.value for output in values.outputs.values() if output.sensitive)
    for name, variable in plan.configuration.root_module.variables.items():
        if variable.sensitive and name in plan.variables:
            yield plan.variables[name].value
    for module in plan.configuration.root_module.walk():
        yield from (variable.default for variable in module.variables.values() if variable.sensitive)


def _sensitive_arguments(root: Module) -> Iterator[Raw]:
    for call in (call for module in root.walk() for call in module.module_calls.values()):
        variables = call.module.variables
        yield from (
            value for name, value in call.expressions.items() if name in variables and variables[name].sensitive
        )


def _under(value: Any, mask: Any) -> Iterator[str]:
    if isinstance(value, str) and mask is True:
        yield value
    elif isinstance(value, dict) and (mask is True or isinstance(mask, dict)):
        for key, item in value.items():
            yield from _under(item, mask is True or mask.get(key))
    elif isinstance(value, list) and (mask is True or isinstance(mask, list)):
        for item, inner in zip(value, [True] * len(value) if mask is True else mask, strict=False):
            yield from _under(item, inner)


def _constants(expression: Any, *, secret: bool) -> Iterator[str]:
    if isinstance(expression, str) and secret:
        yield expression
    elif isinstance(expression, list):
        for item in expression:
            yield from _constants(item, secret=secret)
    elif isinstance(expression, dict):
        for name, item in expression.items():
            if name != "references":
                named = bool(_CREDENTIAL.search(name.lower())) and not _NOT_THE_VALUE.search(name)
                yield from _constants(item, secret=secret or named)
