"""What the worker does for a saga that is due, and for a placeholder."""

from contextlib import suppress

from msgspec.structs import replace

from chronicle_py.errors import SagaBusy, StoreError, UnreadableSaga, describe
from chronicle_py.pipeline import flow, initializer, stalls
from chronicle_py.pipeline.fan_out import FanOut
from chronicle_py.pipeline.post import Post
from chronicle_py.pipeline.reply import Reply
from chronicle_py.pipeline.seeker import Addressed
from chronicle_py.provider.records import StateRecord
from chronicle_py.rules import agenda, patience
from chronicle_py.rules.admission import Envelope
from chronicle_py.rules.entries import Ended, Received
from chronicle_py.rules.labels import EMPTIED
from chronicle_py.rules.record import Forwarding, Waiting
from chronicle_py.runtime import clearance, reading, tombstones
from chronicle_py.runtime.slots import FORWARDING
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored import mail
from chronicle_py.stored.format import damaged
from chronicle_py.views import EffectStatus


async def attend(post: Post, visit: Visit, found: StateRecord) -> None:
    try:
        await visit.run(_do_what_is_due, post, found=found, patient=False)
    except BaseException as error:
        await stalls.after_failure(visit, error, flow.advance)
        raise
    stored, forwarding = visit.journal.stored, visit.record.forwarding
    if forwarding is not None and stored is not None and stored.label == EMPTIED and not forwarding.kept:
        with suppress(StoreError):  # The next purge takes it.
            if buried := await tombstones.bury(visit.engine, stored):
                await tombstones.finish(visit.engine, [buried], forget=True)
    lacking = [hook for hook in visit.record.hooks if hook.name not in visit.definition.hooks]
    if lacking and (due := agenda.hook_due(lacking[0])) is not None and due <= visit.engine.now():
        raise UnreadableSaga(
            f"This {visit.key[0]} is owed {lacking[0].name}, which this code lacks. Deploy code that has it, "
            f"or accept sequence {lacking[0].sequence} to set it aside."
        )


async def work(visit: Visit, post: Post) -> None:
    """Everything that is due for the visited saga or placeholder."""
    await flow.advance(visit)
    forwarding = visit.record.forwarding
    if forwarding is not None and forwarding.due is not None and forwarding.due <= visit.engine.now():
        await _forward(visit, post, forwarding)


async def _do_what_is_due(visit: Visit, post: Post) -> None:
    await work(visit, post)
    stored, now = visit.journal.stored, visit.engine.now()
    seems_due = stored is not None and stored.wake_at is not None and stored.wake_at <= now
    if seems_due and not visit.machine.changed and agenda.wake_at(visit.record, now) != now:
        await visit.lease.save(release=True)


async def _forward(visit: Visit, post: Post, forwarding: Forwarding) -> None:
    """It takes no lease, so that a nudge in the meantime has the visit start over."""
    engine, machine = visit.engine, visit.machine
    granted = clearance.pass_for(visit, FORWARDING)
    if visit.by_worker and not granted.has_slot and not granted.take_slot(0):
        return clearance.defer(visit, granted)
    clearance.release_spare(visit)
    try:
        for waiting in visit.record.inbox.parked if visit.record.inbox else ():
            if not await (
                _mail_has_gone(visit, post, forwarding)
                if forwarding.mail
                else _pass_on(visit, forwarding, waiting)
            ):
                break
            machine.take_waiting(waiting.sequence)
            machine.log(Ended(waiting.sequence, EffectStatus.MATCHED), engine.now())
    except (SagaBusy, UnreadableSaga) as error:
        backoff = patience.after_failed_delivery(
            forwarding.backoff, describe(error), engine.now(), engine.clock.jitter()
        )
        return machine.forward(replace(forwarding, due=backoff.due, backoff=backoff))
    machine.forward(replace(forwarding, due=None, backoff=None))
    await initializer.next_job(visit, None, 0)
    return None


async def _mail_has_gone(visit: Visit, post: Post, forwarding: Forwarding) -> bool:
    name, storage = mail.name_for(visit.key[0]), visit.engine.storage
    if await storage.read((name, forwarding.mail or "")) is not None:
        await post.deliver((name, forwarding.labels[0]))
    return True


async def _pass_on(visit: Visit, forwarding: Forwarding, waiting: Waiting) -> bool:
    line = await reading.line(visit, waiting.sequence)
    if not isinstance(entry := line.entry, Received) or entry.seed is None:
        raise damaged(visit.journal.stream, waiting.sequence)
    envelope = Envelope(line.payload, entry.origin, entry.seed, (entry.key or entry.seed,))
    route = visit.definition.route_named(entry.name)
    addressed = Addressed(
        visit.definition, route, envelope, association=forwarding.labels, submitted=waiting.at
    )
    return bool(await FanOut(visit.engine, flow.deliver, flow.keep_mark, Reply()).to_associated(addressed))
