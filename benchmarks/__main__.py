"""Run every benchmark, or those named: python -m benchmarks [speed skill ...]"""

import subprocess
import sys

for name in sys.argv[1:] or [
    "speed",
    "tour",
    "reading",
    "batch",
    "plumbing",
    "skill",
    "places",
    "limits",
    "change",
    "forecasts",
    "dutch_run",
    "french_run",
]:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
