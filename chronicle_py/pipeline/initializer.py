"""Stage 2: whether a message is handled now, later, or not at all, and which is next."""

import logging

from chronicle_py.compensation.confirmation import answer
from chronicle_py.compensation.rejection import pass_over
from chronicle_py.definition.route import Route
from chronicle_py.errors import InboxFull, UnreadableSaga
from chronicle_py.pipeline import duplicates
from chronicle_py.pipeline.seeker import Delivery
from chronicle_py.runtime.attempts import Job, log_message
from chronicle_py.runtime.session import Session
from chronicle_py.stored.entries import Entry, effect_key, origin_of
from chronicle_py.stored.journal import KEYS_IN_RECORD
from chronicle_py.stored.record import COMPLETED, PENDING, Record, Setback, Waiting
from chronicle_py.views import Outcome

logger = logging.getLogger("chronicle_py")

MAX_PARKED = 1000
START_PATIENCE = 7 * 24 * 3600 * 1000


async def admit(session: Session, delivery: Delivery) -> Job | None:
    """Log the message. Returns the job to run at once, if there is one."""
    record, route, now = session.record, delivery.route, session.engine.now()
    if duplicates.in_record(session, delivery) or (
        len(record.seen) >= KEYS_IN_RECORD
        and not _claim_will_tell(session, delivery, now)
        and await duplicates.in_log(session, delivery)
    ):
        if session.watched and session.watched == record.running:
            return await _resume(session, insist=True)
        session.outcome = Outcome.DUPLICATE
        return None

    mark = route.handler.mark if route.handler else None
    state = record.state
    starts = state is None and mark is not None and mark.starts
    if record.purged or (state is None and mark is not None and mark.if_missing == "ignore"):
        logger.warning("%s %r ignored a %s, as there is no such saga", *session.key, route.name)
        session.outcome = Outcome.IGNORED
        return None
    if starts:
        record.enter(PENDING, now)
        session.journal.data = session.definition.new_data()
        if record.inbox or record.start_by:
            record.reset("start_by", "never_started")

    key = delivery.keys[0] if delivery.keys else None
    entry = delivery.origin.copy()
    takes_it = _takes(record, route)
    if takes_it and (starts or _is_free(record, now)):
        job = Job.start(session, route, entry, delivery.payload, delivery.message, now, key)
        duplicates.note_arrival(session, delivery, job.sequence)
        return _begin(record, job, key)

    parks = takes_it or state is None
    if parks and len(record.inbox) >= MAX_PARKED:
        raise InboxFull(
            f"{session.key[0]} {session.saga_id!r} has {MAX_PARKED:,} parked messages, which is the limit. "
            "Deliver this one again once the saga has started or moved on."
        )
    entry["kind"] = "received"
    if key is not None:
        entry["key"] = key
    position = log_message(session, route, entry, delivery.payload, now, key)
    duplicates.note_arrival(session, delivery, position)
    if parks:
        return await _park(session, Waiting(now, position, route.name))
    if route.answers:
        await answer(session, route, delivery.message, position)
    else:
        pass_over(session, route, position, now)
    return None


async def next_job(session: Session, newest_timer: int) -> Job | None:
    """The interrupted message if it is due, else the earliest parked message or due timer.

    Timers past the position `newest_timer` wait for the next session, so that a chain can't keep the lock.
    """
    record, journal = session.record, session.journal
    now = session.engine.now()
    if record.state is None:
        if record.start_by is not None and record.start_by <= now:
            record.start_by, record.never_started, session.dirty = None, True, True
        return None
    if record.running:
        return await _resume(session, insist=False)
    while waiting := _next_waiting(record, now, newest_timer):
        route = session.definition.route_named(waiting.name)
        is_parked = bool(record.inbox) and waiting is record.inbox[0]
        job = None
        if _takes(record, route):
            received, payload = await journal.entry(waiting.position)
            message = route.codec.read(payload, f"The logged {route.name}")
            await session.make_room()
            entry: Entry = {"message_id": effect_key(record.life, waiting.position)} if not is_parked else {}
            entry |= origin_of(received) | {"replaces": waiting.position}
            job = _begin(record, Job.start(session, route, entry, payload, message, now), received.get("key"))
            if session.watched == waiting.position:
                session.watched = job.sequence
        elif is_parked:
            pass_over(session, route, waiting.position, now)
        if is_parked:
            record.inbox = record.inbox[1:]
        else:
            record.timers = record.timers[1:]
        session.dirty = True
        if job is not None:
            return job
    return None


def _claim_will_tell(session: Session, delivery: Delivery, now: int) -> bool:
    """Whether the message would be claimed at once, in a write that the store refuses for a duplicate."""
    record, journal = session.record, session.journal
    return (
        session.engine.storage.refuses_taken_keys
        and len(delivery.keys) == 1
        and _takes(record, delivery.route)
        and _is_free(record, now)
        and not (session.refused or record.purged or journal.carried or journal.pending)
    )


def _is_free(record: Record, now: int) -> bool:
    return not (record.running or _next_waiting(record, now, record.length))


def _takes(record: Record, route: Route) -> bool:
    if route.handler is None:
        return False
    state = record.state
    return state is PENDING or (state is COMPLETED and route.handler.mark.after_completion)


def _next_waiting(record: Record, now: int, newest_timer: int) -> Waiting | None:
    if record.timers and record.timers[0].at <= now and record.timers[0].position <= newest_timer:
        return min(record.timers[:1] + record.inbox[:1])
    return record.inbox[0] if record.inbox else None


def _begin(record: Record, job: Job, key: str | None) -> Job:
    record.running = job.sequence
    record.running_key = key
    record.attempts = 1
    return job


async def _park(session: Session, waiting: Waiting) -> Job | None:
    record = session.record
    logger.info("%s %r parked a %s", *session.key, waiting.name)
    if record.state is None and not record.inbox:
        record.start_by, record.never_started = waiting.at + START_PATIENCE, False
    record.inbox += (waiting,)
    if record.running and not (record.setback and record.setback.stuck):
        return await _resume(session, insist=True, may_stick=True)
    return None


async def _resume(session: Session, insist: bool, may_stick: bool = False) -> Job | None:
    """Another attempt at the interrupted message; with `insist`, even while it is backing off."""
    record, engine = session.record, session.engine
    now = engine.now()
    if record.setback_attempt != record.attempts:
        record.setback = Setback.cut_short(record.setback, now)
        record.setback_attempt, session.dirty = record.attempts, True
    if (setback := record.setback) is not None:
        stuck = setback.stuck and (may_stick or not insist)
        if stuck or (setback.due > now and not insist):
            return None
    entry, payload = await session.journal.entry(record.running)
    route = session.definition.route_named(entry["name"])
    if route.handler is None:
        raise UnreadableSaga(
            f"{session.key[0]} has an interrupted {route.name}, whose handler this code lacks"
        )
    job = Job(route, record.running, entry, payload, route.codec.read(payload, f"The logged {route.name}"))
    job.attempts, job.harmless_attempts = record.attempts, record.harmless_attempts
    job.resume(session)
    return job
