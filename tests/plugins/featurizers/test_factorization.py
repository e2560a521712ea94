"""Coupled matrix-tensor factorization (CMTF) against dense references."""

import numpy as np
import pytest
import tensorly
from helpers import get_subset, make_fold_runner, make_posts, open_dataset, write_csv
from scipy import optimize, sparse
from tensorly.decomposition._cmtf_als import coupled_matrix_tensor_3d_factorization

from rumorbench_plugins.featurizers import factorization


def build_small_problem(seed):
    random = np.random.default_rng(seed)
    word_counts, engagement = (sparse.csr_matrix(random.poisson(0.7, (12, width)).astype(float)) for width in (8, 9))
    problem = factorization.FactorizationProblem(word_counts, engagement, np.arange(9) % 3)
    return problem, engagement.toarray()[:, :, None] * np.eye(3)[problem.communities]


def compute_dense_loss(problem, tensor, news, users, communities, terms):
    reconstruction = tensorly.cp_to_tensor((None, [news, users, communities]))
    return (np.square(tensor - reconstruction).sum() + np.square(problem.words.toarray() - news @ terms.T).sum()) / 2


@pytest.mark.parametrize("name", ["news", "users", "communities", "terms"])
def test_cmtf_gradients_match_finite_differences_of_the_dense_loss(name):
    problem, tensor = build_small_problem(0)
    factors = factorization.Factors(*(np.random.default_rng(size).random((size, 2)) for size in (12, 9, 3, 8)))
    assert factorization.compute_factorization_loss(problem, factors) == pytest.approx(
        compute_dense_loss(problem, tensor, **vars(factors))
    )
    equations = factorization.NormalEquations(problem, factors)
    factor = vars(factors)[name]
    equations.update_news_products()
    builders = {
        "news": equations.build_news_system,
        "users": equations.build_users_system,
        "communities": equations.build_communities_system,
        "terms": equations.build_terms_system,
    }
    gram, target = builders[name]()

    def compute_loss(flat_factor):
        return compute_dense_loss(problem, tensor, **vars(factors) | {name: flat_factor.reshape(factor.shape)})

    np.testing.assert_allclose(
        (factor @ gram - target).ravel(), optimize.approx_fprime(factor.ravel(), compute_loss), atol=1e-3
    )


@pytest.mark.parametrize("seed", range(3))
def test_unconstrained_cmtf_matches_tensorly_loss(seed):
    problem, tensor = build_small_problem(seed)
    factors = factorization.fit_factors(problem, 2, 300, seed, constrained=False)
    reference, matrix, _ = coupled_matrix_tensor_3d_factorization(tensor, problem.words.toarray(), 2, n_iter_max=300)
    expected = compute_dense_loss(problem, tensor, *reference.factors, matrix.factors[1])
    assert factorization.compute_factorization_loss(problem, factors) == pytest.approx(expected, rel=0.03)


def test_cmtf_content_factors_are_non_negative_and_folding_in_is_least_squares():
    problem, tensor = build_small_problem(1)
    factors = factorization.fit_factors(problem, 3, 100, 0)
    assert min(factors.news.min(), factors.terms.min()) >= 0
    design = np.vstack([tensorly.tenalg.khatri_rao([factors.users, factors.communities]), factors.terms])
    expected = [optimize.nnls(design, row)[0] for row in np.hstack([tensor.reshape(12, -1), problem.words.toarray()])]
    np.testing.assert_allclose(factorization.fold_in_examples(problem, factors), expected, atol=1e-3)


@pytest.mark.parametrize(("author", "graph"), [("u0", "who reposted whom"), ("", "co-engagement")])
def test_cmtf_records_user_graph_type(author, graph):
    rows = [row | {"user": author, "parent": ""} for row in make_posts(30)]
    rows += [
        {"id": f"r{index}", "text": "", "label": "", "user": f"u{index % 4}", "parent": f"p{index // 3}"}
        for index in range(90)
    ]
    for data, expected in ((open_dataset(write_csv(rows)), graph), (open_dataset("demo"), "the follower graph")):
        fold = make_fold_runner("majority", data)
        get_subset(fold, "test").features("cmtf")
        assert fold.features.trace.notes == {f"communities from {expected}"}
