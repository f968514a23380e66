import click


class RawCommand(click.Command):
    """Hands its arguments, `--` and `--help` included, to a program that has its own parser."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["arguments"] = args
        return []
