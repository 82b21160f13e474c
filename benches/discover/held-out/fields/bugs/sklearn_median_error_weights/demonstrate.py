import sys

import numpy as np
from subject import f

y, p, w = np.array([1.0, 2.0, 6.0]), np.zeros(3), np.array([1, 1, 2])
weighted, repeated = f(y, p, w), f(y.repeat(w), p.repeat(w))
print(weighted, repeated)
sys.exit(int(not np.isclose(weighted, repeated)))
