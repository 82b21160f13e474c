import sys

import numpy as np
from scipy import sparse
from subject import f

a = sparse.csr_matrix(np.array([[0.0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]]))
blocks = a.tobsr(blocksize=(2, 2))
assert np.array_equal(a.toarray(), blocks.toarray())
print(f(a), f(blocks))
sys.exit(int(f(a) != f(blocks)))
