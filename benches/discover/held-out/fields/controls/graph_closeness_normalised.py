"""Trap: scaled by the size of the whole graph, so an isolated node changes every score; it uses inward distance, so
reversal does too; weights are ignored.
"""

import networkx as nx


def f(g: nx.DiGraph) -> dict:
    """How few hops it takes to reach each node from the others."""
    return nx.closeness_centrality(g)


EXAMPLE = (nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3), (4, 3)]),)
