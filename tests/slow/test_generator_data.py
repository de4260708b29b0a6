from statistics import mean

import pytest

from benchmarks import generator_fidelity

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "least_taus"),
    [("covid-qa", {200: 0.65, 1000: 0.75}), ("chroma-chunking", {200: 0.65, 1000: 0.65})],
)
def test_generated_queries_rank_pipelines_much_as_human_questions_do(datasets, name, least_taus):
    assert len(generator_fidelity.VARIANTS) >= 20
    human, found = generator_fidelity.measure(datasets / name)
    for count, least in least_taus.items():
        assert mean(found[count].taus) >= least
        assert abs(found[count].recall - human) <= 0.1
