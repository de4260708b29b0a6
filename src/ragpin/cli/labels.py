"""Commands that change or check the labels."""

import sys
from typing import TYPE_CHECKING

import click

from ragpin.cli.shell import json_option, project, runner, say, show_blocks, show_json

if TYPE_CHECKING:
    from ragpin.commands.migrate import Migrator


@click.command()
@click.option("--check", is_flag=True, help="Change nothing; exit 1 if a migration is pending.")
@click.option("--accept", metavar="ID", multiple=True, help="Take this query's first candidates.")
@click.option("--pick", metavar="ID=N", multiple=True, help="Take this query's candidate N.")
@click.option("--drop", metavar="ID", multiple=True, help="Remove this query's open labels.")
@json_option
@click.pass_context
def migrate(
    ctx: click.Context,
    check: bool,
    accept: tuple[str, ...],
    pick: tuple[str, ...],
    drop: tuple[str, ...],
    as_json: bool,
) -> None:
    """Carry the labels over to the current corpus and chunks, and update the results."""
    from ragpin.commands.migrate import Migrator
    from ragpin.commands.reproduce import reproduce
    from ragpin.project.transaction import Transaction, writing
    from ragpin.report.labels import label_views, status_blocks

    picks = [choice.rpartition("=") for choice in pick]
    if not all(name and number.isdecimal() for name, _, number in picks):
        raise click.UsageError("--pick takes a query's ID and a candidate's number, as in q-7=2.")
    choices = dict.fromkeys(accept, 1) | {name: int(number) for name, _, number in picks}
    if check and (choices or drop):
        raise click.UsageError("--check changes nothing, so it takes no decisions.")
    here = runner()
    if check:
        migrator = Migrator(here, Transaction(here.project, read_only=True))
    else:
        with writing(here.project) as transaction:
            migrator = Migrator(here, transaction)
            dropped = dict.fromkeys(drop)  # no candidate means that the label goes
            for query_id, candidate in (*choices.items(), *dropped.items()):
                migrator.choose(query_id, candidate)
            migrator.save()
        in_terminal = sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
        if in_terminal and not (choices or drop or as_json):
            migrator = _ask(migrator)
    migration = migrator.migration
    if as_json:
        show_json(label_views(migration))
    else:
        show_blocks(status_blocks(migration, recorded=not check))
        if migrator.record:
            say(f"\nRecorded in {migrator.record}")
    if migration.undecided or (check and (migration.pending() or migrator.merged)):
        ctx.exit(1)
    if not check:
        reproduce(here.project)


def _ask(migrator: "Migrator") -> "Migrator":
    """Ask about each open label in the terminal, and return the migrator that saw the files last.

    Others may write while a person thinks, so each decision reads changed files anew.
    """
    from ragpin.commands.migrate import Migrator
    from ragpin.labels.outcomes import MOST_CANDIDATES
    from ragpin.project.transaction import writing
    from ragpin.report.labels import question_blocks

    questions, resolver = migrator.questions, migrator.migration.resolver
    for number, (key, question) in enumerate(questions.items(), 1):
        click.secho(f"\nLabel {number} of {len(questions)}", dim=True)
        show_blocks(question_blocks(resolver, question, MOST_CANDIDATES))
        places = {str(rank): place for rank, place in enumerate(question.finding.places, 1)}
        offers = ["[a]ccept"] if places else []
        if len(places) > 1:
            offers.append(f"pick [1-{len(places)}]")
        if places:
            places["a"] = places["1"]
        try:
            answer = click.prompt(
                "\n" + ", ".join([*offers, "[d]rop", "[s]kip", "[q]uit"]),
                type=click.Choice([*places, "d", "s", "q"], case_sensitive=False),
                show_choices=False,
            )
        except click.Abort:
            answer = "q"
        if answer == "q":
            break
        if answer == "s":
            continue
        with writing(migrator.project) as transaction:
            if migrator.transaction.outdated:
                migrator = Migrator(runner(), transaction)
            if still_open := migrator.questions.get(key):
                migrator.decide(still_open, places.get(answer))
            else:
                say("That was decided or changed meanwhile, and nothing was written.")
    click.echo()
    return migrator


@click.command()
@click.argument("query")
@click.option("--quote", "quotes", multiple=True, help="The text that answers it.")
@click.option("--doc", "doc_ids", multiple=True, help="The document that answers it.")
@click.option("--start", type=int, help="The quote's offset, where it repeats.")
@click.option("--grade", type=click.IntRange(0), help="How relevant it is; 1 by default.")
@click.option("--id", "query_id", help="Its ID; by default a hash of the question.")
@click.option("--tag", "tags", multiple=True)
@click.option("--reference-answer")
@click.option("--must-contain", multiple=True, help="A phrase that a good answer has.")
@click.option("--unanswerable", is_flag=True, help="The corpus has no answer.")
def add(
    query: str,
    quotes: tuple[str, ...],
    doc_ids: tuple[str, ...],
    start: int | None,
    grade: int | None,
    query_id: str | None,
    tags: tuple[str, ...],
    reference_answer: str | None,
    must_contain: tuple[str, ...],
    unanswerable: bool,
) -> None:
    """Add QUERY with its evidence to the eval set, and lock it."""
    from ragpin.commands import add as command

    if not (quotes or doc_ids or unanswerable):
        raise click.UsageError("Say what answers it: --quote, --doc or --unanswerable.")
    row = {
        "id": query_id,
        "query": query,
        "tags": list(tags),
        "reference_answer": reference_answer,
        "answer_must_contain": list(must_contain),
        "unanswerable": unanswerable,
    }
    added = command.add(runner(), row, list(doc_ids), list(quotes), grade=grade, start=start)
    say(f"Added {added}. Next: dvc repro && ragpin show {added}")


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="A free one by default.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(revision: str | None, port: int, no_browser: bool) -> None:
    """Label, migrate and rate on a local page. Disputed hits are those against REV."""
    from ragpin.review.server import serve

    def announce(url: str) -> None:
        click.echo(url)
        click.echo("Press Ctrl-C to stop. Each decision is saved as you make it.", err=True)
        if not no_browser:
            click.launch(url)

    serve(project(), revision, port, announce)


CHECKS = ["duplicate", "copy", "private", "dominant", "uncovered", "small", "floor"]


@click.command()
@click.option("--ignore", type=click.Choice(CHECKS), multiple=True, help="Skip this check.")
@json_option
@click.pass_context
def lint(ctx: click.Context, ignore: tuple[str, ...], as_json: bool) -> None:
    """Look for weaknesses in the eval set; exit 1 if there are any."""
    from ragpin.commands import lint as command

    problems = [problem for problem in command.lint(runner()) if problem.check not in ignore]
    if as_json:
        show_json({"problems": [problem._asdict() for problem in problems]})
    else:
        lines = [f"{problem.message} [{problem.check}]" for problem in problems]
        say("\n".join(lines) or "No problems found.")
    ctx.exit(1 if problems else 0)
