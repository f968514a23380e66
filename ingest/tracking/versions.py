"""The versions in force. Most logs name none, so they are carried from run to run."""

from collections.abc import Iterable, Mapping

from ingest.parsing.facts import Run
from ingest.tracking.memory import Memory, Versions
from ingest.tracking.moment import Moment
from ingest.tracking.records import Finding

VERSIONS_KEPT = 20

# A provider's source or the tool, the old version and the new.
Upgrade = tuple[str, str, str]


def adopt_versions(versions: Versions, runs: Iterable[Run]) -> list[Upgrade]:
    """Takes over the versions that the runs name, and returns those that changed."""
    providers, tool, tool_version = versions.providers, versions.tool, versions.tool_version
    for run in runs:
        sources = versions.providers | run.providers
        providers = _by_source(providers, sources)
        versions.providers = _by_source(versions.providers, sources) | _by_source(run.providers, sources)
        if run.tool and versions.tool and run.tool != versions.tool:
            versions.tool_version = ""
        versions.tool = run.tool or versions.tool
        versions.tool_version = run.tool_version or versions.tool_version
    pairs = [(source, old, versions.providers[source]) for source, old in sorted(providers.items())]
    if tool == versions.tool:
        pairs.append((tool, tool_version, versions.tool_version))
    return [(name, old, new) for name, old, new in pairs if old and old != new]


def note_versions(moment: Moment, runs: Iterable[Run]) -> list[Upgrade]:
    """An upgrade is news in the first run that has it, and in the apply of that plan."""
    versions, stage = moment.memory.versions, moment.step.run.stage
    upgrades = adopt_versions(versions, runs)
    if versions.upgraded_at != moment.commit and (moment.step.commit or stage != "apply"):
        versions.upgraded = {}
    if versions.planned and stage != "apply":
        versions.upgraded = {}
    if fresh := {name: (old, new) for name, old, new in upgrades if name in versions.providers}:
        versions.upgraded, versions.upgraded_at = versions.upgraded | fresh, moment.commit
    versions.planned = stage != "init"
    return upgrades


def fresh_upgrade(memory: Memory, provider: str) -> tuple[str, str] | None:
    upgraded = memory.versions.upgraded
    return upgraded.get(_find_source(memory.versions.providers, provider)) if upgraded else None


def note_seen_on(finding: Finding, versions: Versions) -> None:
    finding.provider_source = _find_source(versions.providers, finding.provider) or finding.provider_source
    finding.provider_versions = _extend(finding.provider_versions, versions.providers.get(finding.provider_source, ""))
    finding.tool_versions = _extend(finding.tool_versions, versions.tool_version)


def _extend(seen: list[str], version: str) -> list[str]:
    """The first version is kept for good, as it is the one that a bug report needs."""
    if not version or version in seen:
        return seen
    return [*seen[:1], *seen[1:][2 - VERSIONS_KEPT :], version]


def _by_source(providers: Mapping[str, str], sources: Iterable[str]) -> dict[str, str]:
    """A crash, or Terraform 0.12, gives only a provider's short name, which other runs may give in full."""
    in_full = {source.rpartition("/")[2]: source for source in sorted(sources) if "/" in source}
    return {in_full.get(name, name): version for name, version in providers.items()}


def _find_source(providers: Mapping[str, str], provider: str) -> str:
    """`google` is `hashicorp/google` or, failing that, `hashicorp/google-beta`."""
    names = sorted((source.rpartition("/")[2].lower(), source) for source in providers)
    return next((source for name, source in names if provider in (name, name.partition("-")[0])), "")
