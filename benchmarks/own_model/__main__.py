import sys

from benchmarks.own_model import honesty, overhead
from cldd_core.learners.training import one_thread

SECTIONS = {"overhead": overhead.table, "honesty": honesty.table}

chosen = sys.argv[1:] or list(SECTIONS)
if unknown := set(chosen) - set(SECTIONS):
    sys.exit(f"No section {', '.join(unknown)}. Choose from {', '.join(SECTIONS)}.")
with one_thread():
    for name in chosen:
        for line in SECTIONS[name]():
            print(line, flush=True)
