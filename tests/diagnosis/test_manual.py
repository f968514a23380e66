from pathlib import Path

from ingest.diagnosis.catalogue import CATEGORIES, CAUSES

MANUAL = Path(__file__).parents[2] / "docs" / "diagnosis.md"


def catalogue_rows():
    causes = [(f"`{c.slug}`", c.explanation, c.remedy, c.ignoring) for c in CAUSES.values()]
    categories = [
        (f"`{c.slug}`", c.fault, c.explanation, c.remedy, c.retry, "yes" if c.may_orphan else "no")
        for c in CATEGORIES.values()
    ]
    return [f"| {' | '.join(cells)} |" for cells in causes + categories]


def test_manual_lists_the_causes_and_categories_as_they_are():
    rows = [line for line in MANUAL.read_text(encoding="utf-8").splitlines() if line.startswith("| `")]

    assert rows == catalogue_rows()
