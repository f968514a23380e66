"""Advice on errors."""

from collections.abc import Collection, Sequence

from ingest.diagnosis.advice.steps import Advice, Step
from ingest.diagnosis.catalogue import CATEGORIES
from ingest.parsing.facts import Diagnostic


def advise_error(
    error: Diagnostic,
    *,
    addresses: Sequence[str] = (),
    flags: Collection[str] = (),
    upgrade: tuple[str, str] | None = None,
    tainted: bool = False,
    cleared_by_retry: int = 0,
    provider_source: str = "",
) -> Advice:
    category = CATEGORIES[error.category]
    return Advice(category.explanation, [Step(category.remedy)])
