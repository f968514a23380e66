"""`driftboard inspect`: reads logs and plans with no server and no database."""

import os
import sys
from pathlib import Path

import click

from dashboard.cli.inspect.as_json import refusal_line, runs_line
from ingest.diagnosis.reading import read_upload
from ingest.parsing.limits import UnreadableError


@click.command("inspect")
@click.argument("files", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each file.")
def command(files: tuple[str, ...], as_json: bool) -> None:
    """Read Terraform or OpenTofu logs and plans, with no server."""
    key = os.urandom(32)
    for file in files or ("-",):
        try:
            runs = read_upload(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes(), key=key).runs
        except (OSError, UnreadableError) as error:
            sys.stdout.buffer.write(refusal_line(file, str(error)))
        else:
            sys.stdout.buffer.writelines(runs_line(file, runs))
