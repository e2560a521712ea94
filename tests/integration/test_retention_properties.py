"""No sequence of commands, edits and working directories loses a valid result."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from retention_project import DIRECTORIES, Project, patch_slow_steps

from rumorbench import RumorbenchError
from rumorbench.results.schema import FLOAT_DTYPE, unpack_array

VERSIONS = st.sampled_from([1, 2])
ANY_DIRECTORY = st.sampled_from(DIRECTORIES)
LEXICON_DIRECTORY = st.sampled_from(DIRECTORIES[:2])
PERCENTAGES = st.sampled_from([30, 60, 90])
RUN_OPTIONS = {
    "repeats": st.integers(1, 2),
    "is_isolated": st.booleans(),
    "is_perturbed": st.booleans(),
    "threads": st.integers(1, 2),
}


class Training(NamedTuple):
    """The model's record of one repeat that a run delivered."""

    version: int
    """10 * code version + lexicon version, which the detector outputs as a percentage."""
    repeat: int
    is_isolated: bool
    is_perturbed: bool

    def is_as_complete(self, other):
        is_weaker = self.is_isolated < other.is_isolated or self.is_perturbed < other.is_perturbed
        return self.repeat == other.repeat and not is_weaker


def get_percentage(result):
    return round(100 * float(unpack_array(result.scores, FLOAT_DTYPE)[0]))


class RetentionMachine(RuleBasedStateMachine):
    """The model knows only the commands and edits. It identifies stored results by their probabilities."""

    def __init__(self):
        super().__init__()
        self.code_version, self.lexicon_versions = 1, {"north": 1, "south": 2}
        self.trainings = set()
        """(directory, Training) pairs that must be in the store."""
        self.self_reported = set()
        """(detector, author, percentage) triples that must be on the leaderboard."""
        self.stale_versions = set()

    def is_valid(self, directory, version):
        return version == 10 * self.code_version + self.lexicon_versions[directory]

    def allow_pruning(self):
        """Forget each invalid training that a valid one covers. Any other must survive."""
        valid_trainings = [
            training for directory, training in self.trainings if self.is_valid(directory, training.version)
        ]
        self.trainings = {
            (directory, training)
            for directory, training in self.trainings
            if self.is_valid(directory, training.version)
            or not any(other.is_as_complete(training) for other in valid_trainings)
        }

    @initialize(has_path_parameter=st.booleans(), **RUN_OPTIONS)
    def create_project(self, has_path_parameter, **options):
        self.project = Project(Path(tempfile.mkdtemp(dir=Path.cwd())), has_path_parameter)
        self.run("north", prune=False, **options)

    @rule(directory=LEXICON_DIRECTORY, prune=st.booleans(), **RUN_OPTIONS)
    def run(self, directory, prune, repeats, is_isolated, is_perturbed, threads):
        options = {"repeats": repeats, "jobs": int(is_isolated), "perturb": ["typos"] * is_perturbed}
        results = self.project.run("lexicon", directory, threads=threads, prune=prune, **options)
        version = 10 * self.code_version + self.lexicon_versions[directory]
        expected = [Training(version, repeat, is_isolated, is_perturbed) for repeat in range(repeats)]
        active_results = [
            result for ranking in results.tables for row in ranking.rows for result in row.repeats if not result.stale
        ]
        assert not self.find_missing_trainings(expected, active_results)
        self.trainings |= {(directory, training) for training in expected}
        if prune:
            self.allow_pruning()

    @rule(directory=ANY_DIRECTORY)
    def run_unrelated_detector(self, directory):
        self.project.run("majority", directory)

    @rule(version=VERSIONS)
    def edit_code(self, version):
        self.project.edit_code(version)
        self.code_version = version

    @rule(directory=LEXICON_DIRECTORY, version=VERSIONS)
    def edit_lexicon(self, directory, version):
        self.project.edit_lexicon(version, directory)
        self.lexicon_versions[directory] = version

    @rule(directory=ANY_DIRECTORY)
    def verify(self, directory):
        self.project.verify(directory)

    @rule(directory=ANY_DIRECTORY, with_plugin=st.booleans())
    def prune(self, directory, with_plugin):
        self.project.prune(directory, with_plugin)
        self.allow_pruning()

    @rule(directory=ANY_DIRECTORY, percentage=PERCENTAGES)
    def score(self, directory, percentage):
        self.project.score(percentage / 100, directory)
        self.self_reported.add(("predictions", "", percentage))

    @rule(author=st.sampled_from(["alice", "bob"]), percentage=PERCENTAGES)
    def submit(self, author, percentage):
        if any(other_author not in ("", author) for _, other_author, _ in self.self_reported):
            with pytest.raises(RumorbenchError, match="another detector name"):
                self.project.submit(author, percentage / 100)
        else:
            self.project.submit(author, percentage / 100)
            self.self_reported.add(("external", author, percentage))

    @staticmethod
    def find_missing_trainings(expected, results):
        stored_trainings = [
            Training(
                get_percentage(result),
                result.address.repeat,
                not result.identity.shared_process,
                bool(result.perturbed),
            )
            for result in results
            if result.address.detector == "lexicon"
        ]
        return [
            training
            for training in expected
            if not any(
                other.version == training.version and other.is_as_complete(training) for other in stored_trainings
            )
        ]

    @invariant()
    def assert_no_training_is_lost(self):
        assert not self.find_missing_trainings(
            [training for _, training in self.trainings], self.project.list_results()
        )

    @invariant()
    def assert_no_valid_training_becomes_stale(self):
        """A mark from before an edit was reverted may remain, so only new marks count."""
        results = [result for result in self.project.list_results() if result.address.detector == "lexicon"]
        fresh_versions = {get_percentage(result) for result in results if result.stale in ("", "superseded")}
        stale_versions = set(map(get_percentage, results)) - fresh_versions
        valid_versions = {
            training.version for directory, training in self.trainings if self.is_valid(directory, training.version)
        }
        assert not valid_versions & (stale_versions - self.stale_versions)
        self.stale_versions = stale_versions

    @invariant()
    def assert_self_reported_rows_are_listed(self):
        rows = self.project.list_rows() if self.self_reported else []
        listed_rows = {(row.detector, row.result.provenance.author, get_percentage(row.result)) for row in rows}
        assert self.self_reported <= listed_rows
        assert len({row.label for row in rows}) == len(rows)


def test_no_valid_result_is_lost(monkeypatch):
    patch_slow_steps(monkeypatch)
    run_state_machine_as_test(RetentionMachine, settings=settings(max_examples=12, stateful_step_count=16))
