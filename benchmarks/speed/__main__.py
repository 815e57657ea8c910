import sys

from benchmarks.speed import forecasts, interfaces, load, published, released, scale, service

SECTIONS = {
    "loop": published.loop,
    "sweep": published.sweep,
    "studies": published.studies,
    "verdicts": released.verdicts,
    "default": released.default_qualification,
    "books": released.books,
    "quick-start": released.quick_start,
    "forecasts": forecasts.forecasts,
    "overhead": service.overhead,
    "celery": service.celery,
    "registry": service.registry,
    "startup": service.startup,
    "history": service.history,
    "load": load.load,
    "scale": scale.scale,
    "interfaces": interfaces.interfaces,
}

chosen = sys.argv[1:] or list(SECTIONS)
if unknown := set(chosen) - set(SECTIONS):
    sys.exit(f"No section {', '.join(unknown)}. Choose from {', '.join(SECTIONS)}.")
print("| Work | Measured | Ratio |\n|---|---|---|")
for name in chosen:
    for line in SECTIONS[name]():
        print(line, flush=True)
