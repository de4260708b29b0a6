"""The command line: each command parses, calls one function of `commands`, and prints.

Start at `shell`, which has what they all share. Each command imports what it needs when it runs,
so that `--help` and every other command start quickly.
"""

import click

from ragpin.cli import exchange, gate, init, labels, models, monitor, search
from ragpin.cli.shell import Shell


@click.group(cls=Shell, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ragpin")
def main() -> None:
    """Evaluate retrieval-augmented generation, and stop regressions before they merge.

    Exit codes: 0 fine, 1 a regression or something left to do, 2 bad input or cannot judge.
    """


for module in (init, exchange, search, labels, gate, models, monitor):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            main.add_command(command)
