"""The pipeline's steps as Prefect tasks."""

from collections.abc import Callable, Sequence

from outsift.steps import STARTS, Item, Result, Steps
from outsift.tasks.origin import from_deployment
from outsift.tasks.progress import Progress
from outsift.tasks.step import step
from outsift.threads import as_jobs


class TaskSteps(Steps):
    """A task gets its arguments inside a closure, because Prefect would walk through them and copy them."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def each(self, name: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        task, (start, doing) = step(name)(lambda job: job()), STARTS[name]
        futures, results = [task.submit(job) for job in as_jobs(function, items)], []
        for done, future in enumerate(futures):
            share = start + (STARTS["write results"][0] - start) * done / len(futures)
            self.progress(share, f"{doing}, fold {done + 1} of {len(futures)}")
            results.append(future.result())
        return results

    def progress(self, done: float, doing: str) -> None:
        self._progress(done, doing)

    def found(self, counts: str, examples: Sequence[str]) -> None:
        """A deployment has no terminal, and its log may be shown by a dashboard, which is to see no cell."""
        super().found(counts, () if from_deployment() else examples)

    def _run(self, name: str, work: Callable[[], Result]) -> Result:
        return step(name)(work)()
