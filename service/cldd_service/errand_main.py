"""The program behind `Errands`: calls on standard input, and their outcomes on standard output."""

import os
import pickle
import signal
import threading
import traceback
from contextlib import ExitStack
from queue import SimpleQueue
from tempfile import TemporaryFile
from typing import IO, Any

from cldd_core.errors import CLDDError
from cldd_service.api.errands import Attached

type Call = tuple[Any, list[Any], ExitStack]


def main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server lets requests finish, and then ends this
    with os.fdopen(os.dup(1), "wb") as outcomes:
        os.dup2(2, 1)  # libraries print
        calls: SimpleQueue[Call] = SimpleQueue()
        threading.Thread(target=_receive, args=(calls,), daemon=True).start()
        while True:
            pickle.dump(_outcome(*calls.get()), outcomes)
            outcomes.flush()


def _outcome(call: Any, args: list[Any], files: ExitStack) -> tuple[Exception | None, object]:
    try:
        with files:
            return None, call(*args)
    except (CLDDError, OSError) as error:
        return error, None
    except Exception:
        return RuntimeError(traceback.format_exc()), None


def _receive(calls: SimpleQueue[Call]) -> None:
    """In a thread of its own, so that this process ends with the server even in the middle of a call."""
    try:
        with os.fdopen(os.dup(0), "rb") as incoming:
            while True:
                (call, sent), files = pickle.load(incoming), ExitStack()
                try:
                    args = [_spooled(incoming, a.size, files) if isinstance(a, Attached) else a for a in sent]
                except OSError as error:
                    call, args = _fail, [error]
                calls.put((call, args, files))
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _spooled(incoming: IO[bytes], size: int, files: ExitStack) -> IO[bytes]:
    """A file with no name, which nothing can leave behind."""
    blocks = (incoming.read(min(2**20, size - start)) for start in range(0, size, 2**20))
    try:
        file = files.enter_context(TemporaryFile())  # noqa: SIM115
        file.writelines(blocks)
        if file.tell() < size:
            raise EOFError
        file.flush()
    finally:
        for _ in blocks:  # on a full disk, the sender must still get to the end
            pass
    return file


def _fail(error: OSError) -> None:
    raise error


if __name__ == "__main__":
    main()
