"""Print lleaves's nanoseconds a row, for a LightGBM model file and a NumPy file of rows."""

import sys
import timeit

import lleaves
import numpy as np

model, rows = lleaves.Model(sys.argv[1]), np.load(sys.argv[2])
model.compile()
times = timeit.repeat(lambda: model.predict(rows, n_jobs=1), number=1, repeat=3)
print(min(times) / len(rows) * 1e9)
