"""Models, the training loop, decoding and metrics."""

import os

# Torch reads these once, when it is imported, and every module here is imported after this one.
if "OMP_WAIT_POLICY" not in os.environ:
    # Threads that spin while they wait make training many times slower as soon as another program takes a core.
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    # On Linux they may first spin for some microseconds, which is enough for most waits on an idle machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "400")
# Each training step allocates its gradients anew; with huge pages torch spends far less on page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
