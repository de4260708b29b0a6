"""Commands that take labels in and out, and that score files without a project."""

from pathlib import Path

import click

from ragpin.cli.shell import FILE, floors_option, json_option, quick_start, runner, say, show_result


@click.command("import")
@click.argument("path", metavar="FILE", type=click.Path(path_type=Path, exists=True))
@click.option("--queries", type=FILE, help="The query texts that go with a qrels file.")
@click.option("--split", help="Which qrels of a BEIR folder; `test` by default.")
@click.option("--prefix", default="", help="Put this before each query ID.")
@click.option("--with-documents", is_flag=True, help="Add a SQuAD file's contexts to the corpus.")
def import_(
    path: Path, queries: Path | None, split: str | None, prefix: str, with_documents: bool
) -> None:
    """Add labels from CSV, XLSX, JSONL, SQuAD, BEIR, TREC qrels or a ragas test set."""
    from ragpin.commands import exchange
    from ragpin.text import wording

    if with_documents:
        say(f"Added {wording.count(exchange.add_documents(runner(), path), 'document')}.")
    done = exchange.import_labels(runner(), path, queries, split, prefix)
    say(f"Imported {wording.queries(done.added)}; {done.known:,} were there already.")
    for name, query_ids in done.not_taken.items():
        say(
            f"  The file has another {name} for {len(query_ids):,} of those, which was not taken: "
            f"{wording.some(query_ids)}. To change it, edit the eval set."
        )
    if done.unanchored:
        say(f"{len(done.unanchored):,} could not be anchored, and went to evals/unanchored.jsonl:")
        for row in done.unanchored[:10]:
            say(f"  {row['id']}: {list(row.values())[-1]}")
    say("Next: ragpin migrate" if done.unanchored else "Next: dvc repro")


@click.command()
@click.argument(
    "form", metavar="{qrels|run|beir|csv}", type=click.Choice(["qrels", "run", "beir", "csv"])
)
@click.argument("target", metavar="[OUT]", required=False, type=click.Path(path_type=Path))
@click.option("--chunks", is_flag=True, help="Chunk IDs in place of document IDs.")
def export(form: str, target: Path | None, chunks: bool) -> None:
    """Write the eval set or its run for other tools, to OUT or to stdout."""
    from ragpin.commands import exchange

    if form == "beir" and not target:
        raise click.UsageError("BEIR is a folder. Name it: ragpin export beir OUT")
    files = exchange.export(runner(), form, chunks)
    if target:
        exchange.save(files, target)
    else:
        click.echo(files[""], nl=False)


@click.command("eval")
@click.argument("labels", type=FILE)
@click.argument("runs", metavar="RUN [RUN]", type=FILE, nargs=-1, required=True)
@click.option(
    "-m", "--measure", "measures", multiple=True, help="Such as ndcg@10; repeat for more."
)
@floors_option
@click.option("--level", type=click.IntRange(1), default=1, help="The lowest relevant grade.")
@click.option("--depth", type=click.IntRange(1), help="Cut the run at this rank.")
@click.option("--per-query", is_flag=True, help="Also give each query's values.")
@json_option
@click.pass_context
def eval_(
    ctx: click.Context,
    labels: Path,
    runs: tuple[Path, ...],
    measures: tuple[str, ...],
    floors: dict[str, float],
    level: int,
    depth: int | None,
    per_query: bool,
    as_json: bool,
) -> None:
    """Score a run against labels, with no project. Two runs are compared query by query."""
    from ragpin import api
    from ragpin.report.evaluation import Scores, evaluation_blocks

    quick_start()
    if len(runs) > 2:
        raise click.UsageError("Give one run, or two to compare.")
    asked = [name for group in measures for name in group.replace(",", " ").split()]
    names = list(dict.fromkeys([*(asked or api.DEFAULT_MEASURES), *floors]))
    scored = [api.evaluate(labels, run, names, level=level, depth=depth) for run in runs]
    last = scored[-1]
    comparison = api.compare(*scored) if len(scored) == 2 else None
    failures = last.shortfalls(floors)
    scores = Scores(last.means, len(last.query_ids), last.missing, comparison, failures, None)
    if per_query:
        columns = [values.tolist() for values in last.values.values()]
        rows = zip(last.query_ids, *columns, strict=True)
        scores.per_query = {name: dict(zip(names, row, strict=True)) for name, *row in rows}
    show_result(scores, evaluation_blocks(scores), as_json)
    ctx.exit(1 if failures else 0)
