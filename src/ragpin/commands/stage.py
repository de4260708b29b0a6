"""Running one stage for DVC."""

from typing import Any

from ragpin.errors import UserError, choices
from ragpin.pipeline.dvc_yaml import refuse_if_misdescribed
from ragpin.pipeline.runner import Made, Runner
from ragpin.pipeline.stage import Output
from ragpin.pipeline.stages.code import STATES
from ragpin.progress import log


def run_stage(runner: Runner, name: str) -> None:
    """Read the stage's inputs as earlier stages saved them, and save its outputs."""
    if name not in runner.stages:
        raise UserError(f"There is no stage {name!r}.{choices(name, runner.stages)}")
    refuse_if_misdescribed(runner.project, name)

    def read(output: Output[Any]) -> Made:
        # Results must name the code that really runs, even if DVC was told to skip `code`.
        return runner.made(output) if output in STATES.values() else runner.load(output)

    for output, made in runner.execute(runner.stages[name], read).items():
        runner.save(output, made)
        for note in output.notes(made.value):
            log.info("%s", note)
