"""Every peer ratio from one run. Each module gets a fresh process, so none inherits memory or threads."""

import subprocess
import sys

MODULES = (
    "formats",
    "graph",
    "graph_sources",
    "linking",
    "pairs",
    "positions",
    "recommender",
    "responder",
    "profile_bot",
    "server",
)

for module in MODULES:
    print(f"\n{module}", flush=True)
    # What the stages and the peers say would bury the ratios, so it is shown only on a failure.
    command = [sys.executable, "-m", f"benchmarks.{module}", *sys.argv[1:]]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{done.stderr}benchmarks.{module} failed with status {done.returncode}.")
