"""Takes a message that has waited in the store to the sagas that have its association."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from chronicle_py.errors import SagaBusy, UnreadableSaga
from chronicle_py.pipeline import flow, initializer, mailbox, placeholders
from chronicle_py.pipeline.fan_out import FanOut
from chronicle_py.pipeline.mailbox import Place
from chronicle_py.pipeline.reply import Reply
from chronicle_py.pipeline.seeker import Addressed
from chronicle_py.provider.records import Write
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored import mail
from chronicle_py.stored.mail import Address, Mail
from chronicle_py.views import Outcome, SagaResult

Hurry = Callable[[Address], None]


def fan_out(engine: Engine, place: Place, source: str, hurry: Hurry) -> FanOut:
    """For the first message of a `source`: an association's mail, by its label, or placeholder, by its id."""
    return FanOut(engine, partial(_hand_over, place, source, hurry), flow.keep_mark, Reply())


async def _hand_over(
    place: Place, source: str, hurry: Hurry, visit: Visit, addressed: Addressed, reply: Reply
) -> SagaResult | None:
    """The saga parks it. One that can't just now gets a copy by mail, so that it holds up no other."""

    async def park(visit: Visit, behind_earlier: bool) -> None:
        if visit.record.requests:
            await flow.grant_requests(visit)
        if behind_earlier:
            async for letter in mailbox.letters(visit, place, leave_out=source):
                await initializer.take_in(visit, letter.open(), letter.own, {})
        await initializer.admit(visit, addressed, reply)

    visit.by_worker = True
    parked = SagaResult(*visit.key, Outcome.PARKED, None, None)
    if placeholders.is_for(visit, addressed):
        await visit.run(park, False)
        return parked
    if visit.engine.visits.get(visit.key) is visit:
        with suppress(SagaBusy, UnreadableSaga):
            await visit.run(park, True, patient=False)
            return None if reply.outcome is None else parked
    visit.give_up()
    return parked if await _mail_copy(visit, addressed, place, hurry) else None


async def _mail_copy(visit: Visit, addressed: Addressed, place: Place, hurry: Hurry) -> bool:
    """False if the saga turns out not to have the association."""
    storage, envelope, (saga, saga_id) = visit.engine.storage, addressed.envelope, visit.key
    if (stored := await storage.read(visit.key)) is None:
        return False
    with suppress(UnreadableSaga):
        record = storage.format.header(stored)
        if (
            record.purged
            or not record.associations
            or {*addressed.association}.isdisjoint(record.associations.held)
        ):
            return False
    note = Mail(addressed.route.name, envelope.origin, envelope.seed, envelope.keys, saga_id)
    copy = mail.record_for(storage, saga, note, envelope.payload, place[0], visit.engine.now(), place[1])
    await storage.writes.submit(Write(copy, None), len(copy.body))
    hurry((copy.saga, copy.label))
    return True
