"""Every peer ratio from one run. Each module gets a fresh process, so none inherits memory or threads."""

import subprocess
import sys

MODULES = ("graph", "linking", "pairs", "positions", "recommender", "responder", "profile_bot")

for module in MODULES:
    print(f"\n{module}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *sys.argv[1:]], check=True)
