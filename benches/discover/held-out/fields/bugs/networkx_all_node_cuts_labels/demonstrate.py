import sys

import networkx as nx
from subject import f

edges = [(0, 1), (0, 3), (0, 4), (1, 2), (1, 4), (2, 3), (2, 4), (3, 4)]
results = []
for name in ([0, 1, 2, 3, 4], [3, 1, 4, 2, 0]):
    g = nx.empty_graph(5)
    g.add_edges_from((name[u], name[v]) for u, v in edges)
    results.append(sorted(sorted(map(name.index, cut)) for cut in f(g)))
print(*results)
sys.exit(int(results[0] != results[1]))
