"""On random rankings, no printed rank or sentence contradicts the adjusted p-values."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from simulation import STORY_SIZES, Scenario
from synthetic_rankings import build_ranking

from rumorbench.reports.ranking_summary import build_ranking_grid
from rumorbench.reports.verdicts import build_significance_grid, describe_verdicts


@st.composite
def draw_ranking(draw):
    story_sizes = STORY_SIZES[draw(st.sampled_from(["300 single posts", "10 stories of 50"]))]
    scenario = Scenario(story_sizes, seed_sd=draw(st.sampled_from([0, 0.03])))
    rng, detector_count = np.random.default_rng(draw(st.integers(0, 1000))), draw(st.integers(2, 6))
    accuracies, repeat_counts = rng.uniform(0.6, 0.9, detector_count), rng.choice([1, 3], detector_count)
    sample, predictions = scenario.draw_trial(rng, accuracies, repeat_counts)
    return build_ranking(
        sample.labels,
        {f"d{index}": predicted for index, predicted in enumerate(predictions)},
        draw(st.sampled_from(["story", "event"])),
        story_ids=sample.story_ids,
        fold_ids=sample.story_ids * 5 // len(story_sizes),
    )


def parse_range(text):
    bounds = list(map(int, text.split("–")))
    return list(range(bounds[0], bounds[-1] + 1))


def parse_positions(text):
    return [] if text == "none" else [position for part in text.split(", ") for position in parse_range(part)]


@given(draw_ranking())
def test_printed_ranks_follow_from_p_values(ranking):
    rows, p_values = ranking.rows, ranking.pairwise_tests.p_values
    scores = [row.metrics.macro_f1 for row in rows]
    assert scores == sorted(scores, reverse=True)
    grids = build_ranking_grid(ranking).text_rows, build_significance_grid(ranking).text_rows
    for index, (cells, significance_cells) in enumerate(zip(*grids, strict=True)):
        different = [other + 1 for other in range(len(rows)) if p_values[index, other] < 0.05]
        better, worse = (
            [position for position in different if position <= index],
            [position for position in different if position > index],
        )
        assert parse_range(cells[0]) == list(range(1 + len(better), len(rows) - len(worse) + 1))
        assert list(map(parse_positions, significance_cells[2:])) == [better, worse]
        assert index == 0 or (float(cells[3].removeprefix("<")) < 0.05) == (1 in better)


@given(draw_ranking())
def test_sentences_follow_from_p_values(ranking):
    leader, *others = (row.detector for row in ranking.rows)
    tests = [ranking.pairwise_tests, *([ranking.new_event_tests] if ranking.events else [])]
    for sentence, pairwise_tests in zip(describe_verdicts(ranking), tests, strict=True):
        p_values = dict(zip(others, pairwise_tests.p_values[0, 1:], strict=True))
        tied = [name for name in others if p_values[name] >= 0.05]
        worse = [name for name in others if p_values[name] < 0.05]
        assert f"{leader} is" in sentence
        assert (f"tied with {', '.join(tied[:3])}" in sentence) == bool(tied)
        assert re.findall(r"and (\d+) more \(no", sentence) == ([str(len(tied) - 3)] if len(tied) > 3 else [])
        expected_names = [f"the other {len(worse)} detectors"] if len(worse) > 1 else worse
        assert re.findall(r"significantly better than (.*?) \(", sentence) == expected_names
        for claim, p_value in re.findall(r"(tied with|better than) [^(]*\([^)]*p [=<] ([\d.]+)\)", sentence):
            assert (float(p_value) < 0.05) == (claim == "better than")
