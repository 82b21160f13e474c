"""Trap: of equally short routes any one may come back, so edge order changes the nodes on a route but never its
length.
"""

import networkx as nx


def f(g: nx.Graph) -> dict:
    """One route with the fewest hops between every two nodes that are connected."""
    return dict(nx.all_pairs_shortest_path(g))


EXAMPLE = (nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)]),)
