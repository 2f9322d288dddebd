"""Times a command on an idle machine, and then beside a process that keeps one core busy.

python -m benchmarks.busy dialoom train-responder
"""

import subprocess
import sys

from benchmarks.harness import command_cost

if __name__ == "__main__":
    idle, _ = command_cost(sys.argv[1:])
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            beside, _ = command_cost(sys.argv[1:])
        finally:
            spinner.kill()
    print(f"{idle:.1f} s idle, {beside:.1f} s beside a busy process: {beside / idle:.2f} times as long")
