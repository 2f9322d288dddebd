"""Models, the training loop, decoding and metrics."""

import os

# Torch reads these once, when it is imported, and every module here is imported after this one.
# Threads that spin while they wait make training many times slower as soon as another program takes a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Each training step allocates its gradients anew; with huge pages torch spends far less on page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
