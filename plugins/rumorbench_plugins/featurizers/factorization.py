"""Coupled matrix-tensor factorization, which minimizes ½‖T − [[A, B, D]]‖² + ½‖N − A·Vᵀ‖².

T[i, j, k] is U[i, j] where user j is in community k, and zero elsewhere. T is never materialized: every
product with it is a product with the sparse U. The content factors A and V are non-negative.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rumorbench import Array

RELATIVE_TOLERANCE = 1e-4
FOLD_IN_SWEEP_COUNT = 15
_ROWS_PER_BLOCK = 4096  # small enough to stay in the CPU cache during a sweep


@dataclass
class FactorizationProblem:
    """The matrices to factorize."""

    words: sparse.csr_matrix
    """N: news by terms."""
    engagement: sparse.csr_matrix
    """U: news by users."""
    communities: Array
    """The community id of each user."""


@dataclass
class Factors:
    """The factor matrices A, B, D and V, each with `rank` columns."""

    news: Array
    users: Array
    communities: Array
    terms: Array


def _compute_gram(factor: Array) -> Array:
    return np.asarray(factor.T @ factor)


class NormalEquations:
    """For each factor F, the Gram matrix G and the right-hand side M such that the loss gradient is F·G − M."""

    def __init__(self, problem: FactorizationProblem, factors: Factors) -> None:
        self.problem, self.factors = problem, factors

    def build_news_system(self) -> tuple[Array, Array]:
        """Return (G, M) for the news factor."""
        problem, factors = self.problem, self.factors
        rhs = problem.engagement @ (factors.users * factors.communities[problem.communities])
        rhs += problem.words @ factors.terms
        return _compute_gram(factors.users) * _compute_gram(factors.communities) + _compute_gram(factors.terms), rhs

    def update_news_products(self) -> None:
        """Compute the products that the other three systems share. Call this after the news factor changes."""
        self.news_gram = _compute_gram(self.factors.news)
        self.user_news_product = self.problem.engagement.T @ self.factors.news

    def build_users_system(self) -> tuple[Array, Array]:
        """Return (G, M) for the user factor."""
        community_factor = self.factors.communities
        rhs = self.user_news_product * community_factor[self.problem.communities]
        return self.news_gram * _compute_gram(community_factor), rhs

    def build_communities_system(self) -> tuple[Array, Array]:
        """Return (G, M) for the community factor."""
        user_factor, community_ids = self.factors.users, self.problem.communities
        user_count = len(community_ids)
        membership = sparse.csc_matrix(
            (np.ones(user_count, user_factor.dtype), community_ids, np.arange(user_count + 1)),
            (len(self.factors.communities), user_count),
        )
        return self.news_gram * _compute_gram(user_factor), membership @ (self.user_news_product * user_factor)

    def build_terms_system(self) -> tuple[Array, Array]:
        """Return (G, M) for the term factor."""
        return self.news_gram, self.problem.words.T @ self.factors.news


def _compute_loss_from_system(problem: FactorizationProblem, news_factor: Array, gram: Array, rhs: Array) -> float:
    squared_norm = sum(np.square(matrix.data, dtype=float).sum() for matrix in (problem.words, problem.engagement))
    inner_product = np.einsum("ij,ij->", news_factor, rhs, dtype=float)
    return float(0.5 * squared_norm - inner_product + 0.5 * (_compute_gram(news_factor) * gram).sum())


def compute_factorization_loss(problem: FactorizationProblem, factors: Factors) -> float:
    """Return the value of the objective for `problem` at `factors`."""
    return _compute_loss_from_system(problem, factors.news, *NormalEquations(problem, factors).build_news_system())


def _solve_least_squares(gram: Array, rhs: Array) -> Array:
    return np.asarray(rhs @ np.linalg.pinv(gram.astype(float), 1e-7, hermitian=True).astype(rhs.dtype))


def _solve_non_negative(factor: Array, gram: Array, rhs: Array, sweep_count: int) -> Array:
    """Update `factor` in place by coordinate descent over its columns (HALS), and return it."""
    for start in range(0, len(factor), _ROWS_PER_BLOCK):
        rows = slice(start, start + _ROWS_PER_BLOCK)
        factor_block, rhs_block = np.ascontiguousarray(factor[rows].T), np.ascontiguousarray(rhs[rows].T)
        for _ in range(sweep_count):
            for column in np.flatnonzero(gram.diagonal() > 1e-12):
                step = (rhs_block[column] - gram[column] @ factor_block) / gram[column, column]
                np.maximum(factor_block[column] + step, 0, out=factor_block[column])
        factor[rows] = factor_block.T
    return factor


def fit_factors(
    problem: FactorizationProblem, rank: int, max_iterations: int, seed: int, constrained: bool = True
) -> Factors:
    """Fit the factors by alternating least squares. With `constrained=False`, A and V may be negative."""
    rng, dtype = np.random.default_rng(seed), problem.words.dtype
    row_counts = *problem.engagement.shape, int(problem.communities.max(initial=0)) + 1, problem.words.shape[1]
    factors = Factors(*(rng.random((row_count, rank), dtype) / max(row_count, 1) ** 0.5 for row_count in row_counts))
    equations, previous_loss = NormalEquations(problem, factors), np.inf

    def update_content_factor(factor: Array, gram: Array, rhs: Array) -> Array:
        return _solve_non_negative(factor, gram, rhs, 1) if constrained else _solve_least_squares(gram, rhs)

    for _ in range(max_iterations):
        equations.update_news_products()
        factors.terms = update_content_factor(factors.terms, *equations.build_terms_system())
        factors.users = _solve_least_squares(*equations.build_users_system())
        factors.communities = _solve_least_squares(*equations.build_communities_system())
        gram, rhs = equations.build_news_system()
        factors.news = update_content_factor(factors.news, gram, rhs)
        current_loss = _compute_loss_from_system(problem, factors.news, gram, rhs)
        if previous_loss - current_loss < RELATIVE_TOLERANCE * abs(current_loss):
            break
        previous_loss = current_loss
    return factors


def fold_in_examples(problem: FactorizationProblem, factors: Factors) -> Array:
    """Return the news factor of the examples in `problem`, each solved independently with the other factors fixed."""
    gram, rhs = NormalEquations(problem, factors).build_news_system()
    return _solve_non_negative(np.zeros_like(rhs), gram, rhs, FOLD_IN_SWEEP_COUNT)
