"""What each CI system says about the job that is running."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class System(NamedTuple):
    """Each fact lists templates over the environment. The first whose variables are all set gives the value."""

    detected_by: str = ""
    commit: tuple[str, ...] = ()
    branch: tuple[str, ...] = ()
    pr: tuple[str, ...] = ()
    url: tuple[str, ...] = ()
    repository: tuple[str, ...] = ()
    terraform_workspace: tuple[str, ...] = ()
    warning: str = "driftboard: warning: {}"
    percent: str = "%"  # how a warning spells this sign


SYSTEMS = (
    System(
        "ATLANTIS_TERRAFORM_VERSION",
        commit=("{HEAD_COMMIT}",),
        branch=("{HEAD_BRANCH_NAME}",),
        pr=("{PULL_NUM}",),
        url=("{PULL_URL}",),
        repository=("{BASE_REPO_OWNER}/{BASE_REPO_NAME}",),
        terraform_workspace=("{WORKSPACE}",),
    ),
    # After a comment, `pull_request_target` or `workflow_run`, the variables name the default branch though the job
    # plans other code. Only the event tells.
    System(
        "GITHUB_ACTIONS",
        commit=("{GITHUB_SHA}",),
        branch=("{GITHUB_HEAD_REF}", "{event.workflow_run.head_branch}", "{GITHUB_REF_NAME}", "{GITHUB_REF}"),
        pr=("{GITHUB_REF}", "{event.pull_request.number}", "{event.issue.number}"),
        url=("{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}",),
        repository=("{GITHUB_REPOSITORY}",),
        warning="::warning title=Driftboard::{}",
        percent="%25",
    ),
    System(
        "GITLAB_CI",
        commit=("{CI_COMMIT_SHA}",),
        branch=("{CI_MERGE_REQUEST_SOURCE_BRANCH_NAME}", "{CI_COMMIT_REF_NAME}"),
        pr=("{CI_MERGE_REQUEST_IID}",),
        url=("{CI_JOB_URL}",),
        repository=("{CI_PROJECT_PATH}",),
    ),
    System(
        "TF_BUILD",
        commit=("{BUILD_SOURCEVERSION}",),
        branch=("{SYSTEM_PULLREQUEST_SOURCEBRANCH}", "{BUILD_SOURCEBRANCH}"),
        pr=("{SYSTEM_PULLREQUEST_PULLREQUESTNUMBER}", "{SYSTEM_PULLREQUEST_PULLREQUESTID}"),
        url=("{SYSTEM_COLLECTIONURI}{SYSTEM_TEAMPROJECT}/_build/results?buildId={BUILD_BUILDID}",),
        repository=("{BUILD_REPOSITORY_URI}",),
        warning="##vso[task.logissue type=warning]Driftboard: {}",
        percent="%AZP25",
    ),
    System(
        "JENKINS_URL",
        commit=("{GIT_COMMIT}",),
        branch=("{CHANGE_BRANCH}", "{BRANCH_NAME}", "{GIT_BRANCH}"),
        pr=("{CHANGE_ID}", "{ghprbPullId}"),
        url=("{BUILD_URL}",),
        repository=("{GIT_URL}",),
    ),
    System(
        "BUILDKITE",
        commit=("{BUILDKITE_COMMIT}",),
        branch=("{BUILDKITE_BRANCH}",),
        pr=("{BUILDKITE_PULL_REQUEST}",),
        url=("{BUILDKITE_BUILD_URL}#{BUILDKITE_JOB_ID}", "{BUILDKITE_BUILD_URL}"),
        repository=("{BUILDKITE_REPO}",),
        warning="driftboard: warning: {}\n^^^ +++",  # opens the folded group that holds the line
    ),
    System(
        "CIRCLECI",
        commit=("{CIRCLE_SHA1}",),
        branch=("{CIRCLE_BRANCH}", "{CIRCLE_TAG}"),
        pr=("{CIRCLE_PULL_REQUEST}",),
        url=("{CIRCLE_BUILD_URL}",),
        repository=("{CIRCLE_PROJECT_USERNAME}/{CIRCLE_PROJECT_REPONAME}",),
    ),
    # Last, because CodeBuild also hosts the runners of other systems.
    System(
        "CODEBUILD_BUILD_ID",
        commit=("{CODEBUILD_RESOLVED_SOURCE_VERSION}",),
        branch=("{CODEBUILD_WEBHOOK_HEAD_REF}",),
        pr=("{CODEBUILD_SOURCE_VERSION}",),
        url=("{CODEBUILD_BUILD_URL}",),
        repository=("{CODEBUILD_SOURCE_REPO_URL}",),
    ),
)

VARIABLE = re.compile(r"\{([\w.]+)\}")
ANYTHING = re.compile(r"(.+)")
COMMIT = re.compile(r"(?!HEAD$)(.+)")  # a build that Buildkite starts by hand or on a schedule may say HEAD
BRANCH = re.compile(r"(?:refs/heads/|refs/remotes/origin/|origin/)?(.+)")
PULL_REQUEST = re.compile(r"(?:pr/|refs/pull/|refs/merge-requests/|https?://.+/)?(\d{1,10})(?:/merge|/head|/train)?")


class Job(NamedTuple):
    """Facts that the system does not give are empty."""

    commit: str
    branch: str
    pr: str
    url: str
    repository: str
    terraform_workspace: str


def detect_system() -> System:
    return next((system for system in SYSTEMS if os.environ.get(system.detected_by)), System())


def describe_job() -> Job:
    system = detect_system()
    return Job(
        commit=_first(system.commit, COMMIT),
        branch=_first(system.branch, BRANCH),
        pr=_first(system.pr, PULL_REQUEST),
        url=_first(system.url).replace(" ", "%20"),
        repository=_first(system.repository),
        terraform_workspace=_first(system.terraform_workspace),
    )


def _first(templates: tuple[str, ...], shape: re.Pattern[str] = ANYTHING) -> str:
    for template in templates:
        if all(map(_look_up, VARIABLE.findall(template))):
            match = shape.fullmatch(VARIABLE.sub(lambda variable: _look_up(variable[1]), template))
            if match:
                return match[1]
    return ""


def _look_up(name: str) -> str:
    if not name.startswith("event."):
        return os.environ.get(name, "")
    with suppress(OSError, ValueError, LookupError, TypeError):
        value = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        for key in name.split(".")[1:]:
            value = value[key]
        return str(value or "")
    return ""
