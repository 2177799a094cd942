"""What to fetch, and when."""

import os

# A crawl does no linear algebra, and NumPy's idle BLAS threads would spin on every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
