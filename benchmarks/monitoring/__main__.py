import sys

from threadpoolctl import threadpool_limits

from benchmarks.monitoring import alarms, sba, speed

FIRST_SEED = 100_000  # the constants were chosen on seeds below 1,000
SECTIONS = {
    "sound": alarms.sound,
    "power": alarms.power,
    "sba": sba.replay,
    "history": speed.with_history,
    "evidently": speed.beside_evidently,
    "psi": speed.psi_beside_evidently,
}

chosen = sys.argv[1:] or list(SECTIONS)
if unknown := set(chosen) - set(SECTIONS):
    sys.exit(f"No section {', '.join(unknown)}. Choose from {', '.join(SECTIONS)}.")
with threadpool_limits(1):
    for name in chosen:
        for line in SECTIONS[name](FIRST_SEED):
            print(line, flush=True)
        print()
