import sys

import numpy as np
import pandas as pd
from subject import f

df = pd.DataFrame({"heat": [1, 1, 1, 2], "seconds": [12.0, None, 11.0, 15.0]})
plain, masked = (f(d).to_numpy(dtype=float, na_value=np.nan) for d in (df, df.astype({"seconds": "Float64"})))
print(plain, masked)
sys.exit(int(not np.array_equal(plain, masked, equal_nan=True)))
