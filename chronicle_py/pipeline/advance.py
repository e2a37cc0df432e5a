"""The loop that callers, operators and the worker share."""

from chronicle_py.pipeline import initializer, post_processor, processor
from chronicle_py.pipeline.seeker import Delivery
from chronicle_py.runtime.attempts import Job
from chronicle_py.runtime.session import Session


async def advance(session: Session, job: Job | None = None, delivery: Delivery | None = None) -> None:
    """Do the job, and then everything else that is due for the saga."""
    record = session.record
    logged_before = record.length
    while True:
        if job is not None:
            await processor.process(session, job)
        if record.hooks or record.undo_due is not None or (session.transitions and delivery is not None):
            await post_processor.follow_up(session, delivery)
        # A message that was just interrupted is left to back off.
        if record.running and job is not None:
            return
        if not (record.running or record.inbox or record.timers) or not (
            job := await initializer.next_job(session, logged_before)
        ):
            return
