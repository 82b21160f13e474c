"""Trap: a seeded heuristic: repeatable, yet node order can change the partition, and an edge far away can merge
communities (resolution limit).
"""

import networkx as nx


def f(g: nx.Graph) -> set:
    """The communities of a social network."""
    return {frozenset(c) for c in nx.community.louvain_communities(g, seed=1)}


EXAMPLE = (nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)]),)
