import os
import subprocess
import sys
from pathlib import Path

import pytest

from ingest.client.cli import main
from tests.client.receiver import Receiver
from tests.programs import require

TOKEN = "token-of-the-tests"
CHECKOUT = str(Path(__file__).parents[2])
ENTRY_POINT = (
    f"import sys; sys.path[0] = {CHECKOUT!r}; from ingest.client.cli import main; sys.exit(main(sys.argv[1:]))"
)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def job(tmp_path, monkeypatch, receiver):
    """An empty folder to work in, and an environment with nothing of the CI system that runs these tests."""
    for name in set(os.environ) - {"PATH", "CI", "PYTEST_CURRENT_TEST", "LD_LIBRARY_PATH"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CHECKPOINT_DISABLE", "1")
    monkeypatch.setenv("DRIFTBOARD_URL", receiver.url)
    monkeypatch.setenv("DRIFTBOARD_TOKEN", TOKEN)
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def client(job, capfd):
    """Carries out a command line in this process, which is quick."""

    def client(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, code, *capfd.readouterr())

    return client


@pytest.fixture
def program(job):
    """The client as a process of its own, for what concerns streams, signals and exiting."""
    return [sys.executable, "-S", "-c", ENTRY_POINT]


class Repository:
    def __init__(self, root):
        self.root = root
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", "git@git.test:acme/infra.git")

    def git(self, *arguments):
        author = ["-c", "user.name=tests", "-c", "user.email=tests@example.com"]
        return subprocess.check_output([require("git"), *author, *arguments], cwd=self.root, text=True).strip()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--message=Change")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repository(job):
    return Repository(job)


@pytest.fixture
def connected(installation, request, monkeypatch):
    """Points the client at a real installation."""
    token = installation.token
    request.getfixturevalue("job")
    monkeypatch.setenv("DRIFTBOARD_URL", installation.url)
    monkeypatch.setenv("DRIFTBOARD_TOKEN", token)
    return installation
