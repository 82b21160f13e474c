import sys

import numpy as np
import pandas as pd
from subject import f

df = pd.DataFrame({"when": pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-10"]), "level": [1.0, 5.0, 20.0]})
nano, seconds = (f(df.astype({"when": f"datetime64[{unit}]"})) for unit in ("ns", "s"))
print(list(nano), list(seconds))
sys.exit(int(not np.allclose(nano, seconds)))
