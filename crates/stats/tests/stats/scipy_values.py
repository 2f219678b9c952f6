"""Prints scipy_values.json: synthetic samples with the reference results of SciPy and NumPy."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Sample = NDArray[np.float64]
Case = dict[str, Any]

rng = np.random.default_rng(1)


def generate_tied(n: int, shift: int = 0) -> Sample:
    return rng.integers(0, 7, n) + float(shift)


def generate_distinct(n: int, shift: float = 0) -> Sample:
    return np.round(rng.normal(50 + shift, 10, n) * 4096) / 4096


def build_pair_case(a: Sample, b: Sample) -> Case:
    z = stats.ttest_ind(a, b, equal_var=False).statistic
    signed = (
        stats.wilcoxon(a, b, alternative="greater").statistic - stats.wilcoxon(b, a, alternative="greater").statistic
    )
    return {
        "a": a,
        "b": b,
        "z": [z, 2 * stats.norm.sf(abs(z))],
        "interval": list(stats.ttest_rel(a, b).confidence_interval()),
        "wilcoxon": [signed, stats.wilcoxon(a, b).pvalue],
        "a12": stats.mannwhitneyu(a, b).statistic / (len(a) * len(b)),
        "quartiles": np.quantile(a, [0.25, 0.5, 0.75]),
    }


def build_post_hoc_case(groups: list[Sample]) -> Case:
    """The pairwise tests compare the first two groups."""
    a, b = groups[:2]
    mann_whitney = stats.mannwhitneyu(a, b)
    kruskal = stats.kruskal(*groups)
    sizes = [len(group) for group in groups]
    n, k = sum(sizes), len(groups)
    ranks = stats.rankdata(np.concatenate(groups))
    mean_ranks = [part.mean() for part in np.split(ranks, np.cumsum(sizes)[:-1])]
    # The formula of Conover and Iman (1979).
    variance = ranks.var(ddof=1) * (n - 1 - kruskal.statistic) / (n - k) * (1 / len(a) + 1 / len(b))
    t = (mean_ranks[0] - mean_ranks[1]) / np.sqrt(variance)
    return {
        "groups": groups,
        "mann_whitney": [2 * mann_whitney.statistic - len(a) * len(b), mann_whitney.pvalue],
        "kruskal_wallis": list(kruskal),
        "conover": [t, 2 * stats.t.sf(abs(t), n - k)],
        "tukey": stats.tukey_hsd(*groups).pvalue[0, 1],
        "bonferroni": min(1, build_anova_case(groups)["lsd"][1] * k * (k - 1) / 2),
    }


def build_anova_case(groups: list[Sample]) -> Case:
    degrees_of_freedom = sum(len(group) - 1 for group in groups)
    pooled = sum(group.var() * len(group) for group in groups) / degrees_of_freedom
    a, b = groups[:2]
    t = (a.mean() - b.mean()) / np.sqrt(pooled * (1 / len(a) + 1 / len(b)))
    return {"groups": groups, "f": list(stats.f_oneway(*groups)), "lsd": [t, 2 * stats.t.sf(abs(t), degrees_of_freedom)]}


def build_friedman_case(treatments: list[Sample]) -> Case:
    blocks = np.transpose(treatments)
    n, k = blocks.shape
    ranks = stats.rankdata(blocks, axis=1).mean(axis=0)
    error = np.sqrt(k * (k + 1) / (12 * n))
    return {
        "blocks": blocks,
        "chi_squared": list(stats.friedmanchisquare(*treatments)),
        "mean_ranks": ranks,
        "critical_difference": stats.studentized_range.isf(0.05, k, np.inf) * error,
        "nemenyi": stats.studentized_range.sf(abs(ranks[0] - ranks[-1]) / error, k, np.inf),
    }


def build_large_sample_case(n: int, t: float) -> Case:
    return {"n": n, "t": t, "p": 2 * stats.t.sf(t, 2 * n - 2), "quantile": stats.t.ppf(0.975, n - 1)}


cases = {
    # The sizes lie on both sides of those at which the signed-rank test stops being exact.
    "pairs": [build_pair_case(generate_distinct(n, 4), generate_distinct(n)) for n in [2, 5, 14, 50, 51]]
    + [build_pair_case(generate_tied(n), generate_tied(n, 1)) for n in [4, 7, 13, 14, 40, 150]],
    "anovas": [
        build_anova_case([generate_distinct(5), generate_distinct(9, 3), generate_distinct(2)]),
        build_anova_case([generate_tied(12), np.full(12, 4.0), generate_tied(12, 1), np.full(3, 2.0)]),
        build_anova_case([generate_tied(40), generate_tied(40, 300), generate_tied(40, 100)]),
        build_anova_case([generate_tied(3), generate_tied(3, 5000)]),
    ],
    "friedmans": [
        build_friedman_case([generate_distinct(8, 5 * i) for i in range(3)]),
        build_friedman_case([generate_tied(8, i) for i in range(5)]),
        build_friedman_case([generate_tied(2, i // 4) for i in range(20)]),
        build_friedman_case([generate_tied(4, i // 8) for i in range(60)]),
    ],
    "long_samples": [build_large_sample_case(n, t) for n in [2, 30, 1000, 29_000, 1_000_000] for t in [0.01, 1.7, 1.96, 36]],
    # The sizes lie on both sides of that at which the Mann-Whitney test stops being exact.
    "post_hoc": [
        build_post_hoc_case([generate_distinct(n, 7), generate_distinct(m), generate_distinct(4, 3)])
        for n, m in [(2, 2), (5, 3), (8, 60), (9, 9), (70, 40)]
    ]
    + [
        build_post_hoc_case([generate_tied(n, index % 2) for index in range(k)]) for n, k in [(4, 2), (30, 4), (12, 18)]
    ],
}
parts = [
    f'"{name}": [\n' + ",\n".join(json.dumps(case, default=np.ndarray.tolist) for case in group) + "\n]"
    for name, group in cases.items()
]
print("{" + ",\n".join(parts) + "}")
