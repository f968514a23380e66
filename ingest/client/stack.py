"""Which stack a folder is: its name, its revision and the code that is checked out."""

from __future__ import annotations

import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import checkout
from .ci import Job
from .revision import Tree

TERRAGRUNT_CACHE = ".terragrunt-cache"


class Stack(NamedTuple):
    repository: str
    path: str
    commit: str
    branch: str
    revision: str
    unit_revisions: dict[str, str]  # of each Terragrunt unit at or below the folder, by its path from there

    def name(self, terraform_workspace: str) -> str:
        suffix = "" if terraform_workspace == "default" else f"@{terraform_workspace}"
        path = "" if self.path == "." else f"/{self.path}"
        # The server adds a unit's path to the end of the name, so under Terragrunt nothing else may stand there.
        return self.repository + (suffix + path if self.unit_revisions else path + suffix)


def survey_stack(folder: Path, job: Job) -> Stack:
    folder = _leave_cache(folder.resolve())
    root = checkout.find_root(folder) or folder
    path = folder.relative_to(root).as_posix()
    tree = Tree(root, checkout.hash_tracked_files(root))
    return Stack(
        repository=_name_repository(checkout.read_origin(root) or job.repository) or root.name,
        path=path,
        commit=job.commit or checkout.read_commit(root),
        branch=job.branch or checkout.read_branch(root),
        revision=tree.hash_stack(path),
        unit_revisions={posixpath.relpath(unit, path): tree.hash_stack(unit) for unit in tree.find_units(path)},
    )


def read_terraform_workspace(folder: Path, job: Job) -> str:
    selected = ""
    with suppress(OSError):
        selected = (folder / os.environ.get("TF_DATA_DIR", ".terraform") / "environment").read_text("utf-8").strip()
    return os.environ.get("TF_WORKSPACE") or selected or job.terraform_workspace or "default"


def _leave_cache(folder: Path) -> Path:
    """Terragrunt runs Terraform in a copy of the module, below the unit's own folder."""
    return next((place.parent for place in reversed(folder.parents) if place.name == TERRAGRUNT_CACHE), folder)


def _name_repository(address: str) -> str:
    """`owner/name`, the part that every way of cloning a repository shares. Never the host or its credentials."""
    path = re.sub(r"^\w+://[^/]*|^[^/]*:", "", address)
    path = re.sub(r"(\.git)?/*$", "", path)
    return "/".join([part for part in path.split("/") if part not in ("", "_git")][-2:])
