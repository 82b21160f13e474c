import networkx as nx


def f(g: nx.Graph) -> set:
    """Every smallest set of routers whose loss splits a connected network."""
    return {frozenset(cut) for cut in nx.all_node_cuts(g)}


EXAMPLE = (nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)]),)
