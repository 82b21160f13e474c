import sys

import polars as pl
from subject import f

df = pl.DataFrame({"offer": ["a", "b", "c", "d"], "price": [1, 2, None, 3]})
plain, presorted = f(df).rows(), f(df.sort("price")).rows()
print(plain, presorted)
sys.exit(int(plain != presorted))
