import sys

import numpy as np
from subject import f

X = (np.arange(30) ** 2).reshape(-1, 1)
y = np.sqrt(X[:, 0] + 0.5)
ints, floats = f(X, y), f(X.astype(float), y)
print(ints, floats)
sys.exit(int(not np.allclose(ints, floats, atol=1e-6)))
