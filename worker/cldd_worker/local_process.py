"""One child of `LocalPool`."""

import os
import sys
import threading

from cldd_core.settings import Settings
from cldd_worker.runner import Runner


def main() -> None:
    runner, woken = Runner(Settings()), threading.Event()
    threading.Thread(target=_listen, args=(runner, woken), daemon=True).start()
    while True:
        woken.clear()
        if not runner.step():
            woken.wait()


def _listen(runner: Runner, woken: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 4096):
        woken.set()
    try:
        runner.hand_back()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
