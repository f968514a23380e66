import click

from dashboard.cli.raw import RawCommand
from dashboard.cli.startup import start_django


@click.command("manage", cls=RawCommand)
def command(arguments: list[str]) -> None:
    """Run one of Django's commands."""
    from django.core.management import execute_from_command_line

    start_django()
    execute_from_command_line(["driftboard manage", *arguments])
