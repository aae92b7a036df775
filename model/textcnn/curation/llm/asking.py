"""Sending the requests, some at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

from textcnn.base.progress import Advance, OnProgress
from textcnn.curation.llm.endpoint import Endpoint, RefusedError

_REFUSALS_AT_THE_START = 3


def ask_all(
    texts: Sequence[str],
    ask: Callable[[str], None],
    endpoint: Endpoint,
    jobs: int,
    on_progress: OnProgress,
) -> list[RefusedError]:
    """Gives the refusals. Any other error stops it, once the requests under way have ended."""
    refusals: list[RefusedError] = []
    done = count(1)
    stop = Event()
    remaining = iter(texts)

    def work(until_answered: bool = False) -> None:
        try:
            while not stop.is_set() and (text := next(remaining, None)) is not None:
                try:
                    ask(text)
                except RefusedError as error:
                    refusals.append(error)
                if (number := next(done)) % (len(texts) // 100 + 1) == 0:
                    on_progress(Advance("labelling", number, len(texts)))
                if until_answered and (endpoint.has_answered or number >= _REFUSALS_AT_THE_START):
                    return
        except BaseException:
            stop.set()
            raise

    work(until_answered=True)  # One at a time, until it is known what the server takes.
    if len(refusals) >= _REFUSALS_AT_THE_START:
        raise refusals[-1]
    with ThreadPoolExecutor(jobs) as threads:
        try:
            for worker in [threads.submit(work) for _ in range(jobs)]:
                worker.result()
        finally:
            stop.set()
    return refusals
