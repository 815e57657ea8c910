"""A job's progress on stderr: a bar in a terminal or a notebook, and a few plain lines in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress_bar(report_id: str) -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True, markup=False, highlight=False)
    live = console.is_terminal or console.is_jupyter
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    logged_tenth = -1
    with Progress(*columns, console=console, transient=True, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task(report_id, total=None)

        def show(done: int, total: int) -> None:
            nonlocal logged_tenth
            bar.update(task, completed=done, total=total)
            if not live and 10 * done // total > logged_tenth:
                logged_tenth = 10 * done // total
                console.print(f"{report_id}: {done}/{total}")

        yield show
