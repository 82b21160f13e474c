"""Builds a graph in networkx, or as a matrix. morphcheck-value's building.py has run here."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from building import ALIASES, BUILDERS, Builder, InapplicableError


def adjacency(nodes: list[Any], edges: dict[Any, Any], is_directed: bool) -> list[list[Any]]:
    """Its rows are in the order of the nodes."""
    weights = {ends: own.get("weight", 1.0) for ends, own in edges.items()}
    zero = 0 if weights and all(type(it) is int for it in weights.values()) else 0.0
    if not is_directed:
        weights.update({ends[::-1]: weight for ends, weight in weights.items()})
    return [[weights.get((row, column), zero) for column in nodes] for row in nodes]


def write_graph(wanted: str, form: dict[str, Any], content: Any, put: Callable[[Any], str]) -> str:
    nodes, edges, view = content["its nodes"], content["its edges"], form["view"]
    if wanted == "networkx":
        if view:
            raise InapplicableError("takes networkx graphs, and no matrices")
        links = [(*ends, own) if own else ends for ends, own in edges.items()]
        points = list(nodes.items() if any(nodes.values()) else nodes)
        empty = "nx.DiGraph()" if form["directed"] else "nx.Graph()"
        return f"(lambda g: g.update(nodes={put(points)}, edges={put(links)}) or g)({empty})"
    dense = f"np.array({put(adjacency(list(nodes), edges, form['directed']))})" if nodes else "np.zeros((0, 0))"
    if (view or wanted) == "dense":
        return dense
    name = wanted.partition(".")[2] or "csr_array"
    return f"sparse.{name.replace('csr', view) if view in ('csc', 'coo') else name}({dense})"


ALIASES.update(nx="networkx", sparse="scipy.sparse")
BUILDERS["network"] = Builder(
    write_graph,
    {"networkx": "networkx", "sparse": "scipy.sparse", "dense": "numpy"},
    {
        "networkx.Graph": "networkx",
        "scipy.spmatrix": "sparse.csr_matrix",
        "scipy.sparray": "sparse",
        "numpy.ndarray": "dense",
    },
)
