import sys

import numpy as np
from subject import EXAMPLE, f

train, y, X = EXAMPLE
here, shifted = f(train, y, X), f(train + 50, y, X + 50)
print(here, shifted)
sys.exit(int(not np.allclose(here, shifted, rtol=1e-3)))
