"""Keys that are new, old, missing or wrong, and ciphertexts that were changed."""

import pytest
from pydantic import BaseModel

from chronicle_py import (
    AesCipher,
    EncryptedSaga,
    SagaContext,
    SagaDefinitionError,
    StoreError,
    handles,
    starts,
)
from tests.deploys.bank import Account, Fee, Opened, Paid, Refused, logged_text, reasons, send

OLD, NEW, OTHER = (bytes([number]) * 32 for number in range(3))
KEY = "Account", "a"


class Captured(BaseModel):
    customer: str = "c"
    payment: int


class Shop(Account):
    name = "Account"

    @starts
    async def open(self, message: Opened):
        self.associate("customer", "c")

    @handles(associated_by="customer", dedupe_by="payment")
    async def capture(self, message: Captured, context: SagaContext):
        self.bank.call("capture", (self.id, message.payment), context)


@pytest.fixture
def keyed(start):
    return lambda *keys, **options: start(Shop, cipher=AesCipher(keys), **options)


async def pay(coordinator, account="a", note=""):
    await send(coordinator, Opened(account=account))
    await send(coordinator, Paid(account=account, cents=1, note=note), "paid")


async def outcomes(coordinator, payment):
    return {each.saga_id: each.outcome for each in await coordinator.process(Captured(payment=payment))}


async def test_a_rotation_keeps_sagas_associations_and_duplicates(keyed, bank):
    before = await keyed(OLD)
    await pay(before)
    assert await outcomes(before, 1) == {"a": "handled"}

    told, turned = await keyed(OLD, NEW), await keyed(NEW, OLD)
    await pay(turned, "b")
    assert await outcomes(told, 1) == {"a": "duplicate", "b": "handled"}
    assert (await send(turned, Refused())).state == "rejected"
    assert (bank.values("refund"), await turned.purge(older_than=0)) == ([1], 1)

    await pay(turned, "c")
    await turned.reject(Shop, "b", "cancelled")
    await turned.purge(older_than=0)
    after = await keyed(NEW)
    assert await outcomes(after, 2) == {"c": "handled"}
    assert (await send(after, Paid(cents=1), "paid")).outcome == "duplicate"  # A tombstone needs no key.


async def test_a_key_that_is_dropped_too_soon_loses_nothing(keyed, bank, clock):
    await pay(await keyed(OLD), note="x" * 5000)
    await send(both := await keyed(NEW, OLD), Paid(cents=2, note="x" * 5000))
    with pytest.raises(EncryptedSaga, match="lacks the key"):
        await send(await keyed(NEW), Refused())
    assert (bank.values("refund"), await reasons(both)) == ([], ["unreadable"])

    clock.advance(minutes=1)
    await both.run_due()
    assert (bank.values("refund"), await reasons(both)) == ([2, 1], [])


async def test_it_can_be_turned_on_over_plain_sagas(start, keyed, contents, bank):
    plain = await start(Shop)
    await pay(plain)
    assert await outcomes(plain, 1) == {"a": "handled"}

    sealed = await keyed(NEW)
    contents.ever_written.clear()
    await pay(sealed, "b")
    assert await outcomes(sealed, 1) == {"a": "duplicate", "b": "handled"}
    await send(sealed, Paid(cents=2, note="private"))
    assert "private" not in repr(contents.ever_written)
    assert (await send(sealed, Refused())).state == "rejected"
    assert bank.values("refund") == [2, 1]


async def test_a_message_that_was_parked_in_the_clear_finds_a_saga_that_associates_later(start, keyed, bank):
    plain = await start(Shop)
    assert [*(await outcomes(plain, 1)).values()] == ["parked"]
    await plain.run_due()

    await send(sealed := await keyed(NEW), Opened())
    await sealed.run_due()
    assert bank.values("capture") == [("a", 1)]


async def test_a_message_that_was_submitted_in_the_clear_is_delivered_once(start, keyed, bank):
    plain = await start(Shop)
    for payment in 1, 2:
        await plain.submit(Captured(payment=payment))

    await send(sealed := await keyed(NEW), Opened())
    assert await outcomes(sealed, 1) == {"a": "handled"}
    await sealed.run_due()
    assert bank.values("capture") == [("a", 1), ("a", 2)]


async def test_without_a_key_a_saga_is_listed_and_counted_and_never_changed(
    start, keyed, contents, bank, clock
):
    sealed = await keyed(NEW)
    await pay(sealed, "ended")
    await send(sealed, Refused(account="ended"))
    bank.faults["pay"].append(ConnectionError())
    await pay(sealed)
    await sealed.submit(Opened(account="submitted"))
    bank.take()
    keyless, before = await start(Shop), await contents.backup()
    clock.advance(seconds=2)

    listed = {each.saga_id: (each.state, each.encrypted) for each in await keyless.find()}
    assert listed == {"a": ("pending", True), "ended": ("rejected", True)}
    view = await keyless.inspect(*KEY)
    assert (view.encrypted, view.data, view.effects, view.needs_attention) == (True, None, [], False)
    assert (await keyless.stats()).open_sagas == 1
    for call in (
        send(keyless, Refused()),
        send(keyless, Opened()),
        keyless.process(Captured(payment=1)),
        keyless.reject(*KEY, "cancelled"),
        keyless.retry(*KEY),
        keyless.assign(*KEY, "desk"),
    ):
        with pytest.raises(EncryptedSaga, match="cipher"):
            await call
    await keyless.run_due()
    assert await keyless.purge(older_than=0) == 0
    assert (await contents.backup(), bank.calls) == (before, [])


async def test_a_wrong_key_is_refused_at_the_start(keyed, contents):
    await pay(await keyed(NEW))
    before = await contents.backup()
    with pytest.raises(EncryptedSaga, match="a key that the cipher lacks"):
        await keyed(OTHER)
    assert await contents.backup() == before


def flip(body, at=-1):
    changed = bytearray(body)
    changed[at] ^= 1
    return bytes(changed)


def flip_the_ciphertext(body):
    return flip(body, len(body) - len(body.split(b"\n", 3)[3]) + 40)


@pytest.mark.parametrize("change", ["a bit", "the header", "another saga's"])
async def test_a_changed_record_is_a_clear_error_that_changes_nothing(keyed, contents, bank, change):
    for account in "ab":
        await pay(await keyed(NEW), account)
    other = (await contents.records())["Account", "b"].body
    changes = {
        "a bit": flip_the_ciphertext,
        "the header": lambda body: body.replace(b'"pending"', b'"completed"'),
        "another saga's": lambda body: other,
    }
    await contents.change_record(KEY, changes[change])
    coordinator = await keyed(NEW)
    before = await contents.records()

    with pytest.raises(EncryptedSaga, match=r"record of Account 'a' can't be decrypted.*has been changed"):
        await send(coordinator, Refused())
    assert (await contents.records(), bank.values("refund")) == (before, [])


@pytest.mark.parametrize("change", ["a bit", "cut short", "out of order", "another saga's"])
async def test_a_changed_entry_is_a_clear_error_and_gives_no_undo(keyed, contents, bank, change):
    for account in "ab":
        await pay(coordinator := await keyed(NEW), account, note="x" * 5000)
        await send(coordinator, Paid(account=account, cents=2))
    [other] = [log for stream, log in (await contents.logs()).items() if stream.saga_id == "b"]
    changes = {
        "a bit": lambda log: [*log[:2], flip(log[2]), *log[3:]],
        "cut short": lambda log: [*log[:2], log[2][:20], *log[3:]],
        "out of order": lambda log: [log[2], log[1], log[0], *log[3:]],
        "another saga's": lambda log: [*log[:2], other[2].body, *log[3:]],
    }
    await contents.change_log("a", changes[change])

    with pytest.raises(EncryptedSaga, match=r"Entry \d in the log of Account 'a' can't be decrypted"):
        await send(coordinator := await keyed(NEW), Refused())
    assert (bank.values("refund"), await reasons(coordinator)) == ([], ["unreadable"])


async def test_a_changed_submitted_message_is_kept_and_reported(keyed, contents, caplog):
    coordinator = await keyed(NEW)
    await coordinator.submit(Opened())
    [key] = [key for key in await contents.records() if "mail" in key[0]]
    await contents.change_record(key, flip)

    await coordinator.run_due()
    assert (await coordinator.inspect(*KEY), key in await contents.records()) == (None, True)
    assert "can't be decrypted" in logged_text(caplog)


class Kms:
    """A cipher of the user's own, which can be down."""

    error = None

    def encrypt(self, plain, context):
        if self.error:
            raise self.error
        return AesCipher([NEW]).encrypt(plain, context)

    def decrypt(self, sealed, context):
        if self.error:
            raise self.error
        return AesCipher([NEW]).decrypt(sealed, context)


async def test_a_cipher_that_fails_rejects_no_saga(start, bank, clock):
    kms = Kms()

    class Stepping(Account):
        name = "Account"

        @handles
        async def pay(self, message: Paid, context: SagaContext):
            kms.error = RuntimeError("over quota") if context.attempt == 1 else None
            await self.run(Fee(cents=1))

        @handles
        async def charge(self, step: Fee, context: SagaContext) -> None:
            self.bank.call("fee", step.cents, context)

    first, second = await start(Stepping, cipher=kms), await start(Stepping, cipher=kms)
    with pytest.raises(StoreError, match=r"cipher failed \(RuntimeError\)"):
        await pay(first)
    await first.stop()
    kms.error = ConnectionError()
    clock.advance(minutes=1)
    with pytest.raises(StoreError, match=r"cipher failed \(ConnectionError\)"):
        await second.run_due()

    kms.error = None
    await second.run_due()
    assert ((await second.inspect(*KEY)).state, bank.values("fee")) == ("pending", [1])


@pytest.mark.parametrize("keys", [[], NEW, [b"short"], [NEW.hex()], [NEW, None]])
def test_what_is_no_list_of_keys_is_refused(keys):
    with pytest.raises(SagaDefinitionError, match="AesCipher"):
        AesCipher(keys)


def test_a_ciphertext_never_repeats_and_opens_only_in_its_context(monkeypatch):
    monkeypatch.setattr("chronicle_py.cipher._USES_OF_A_SUBKEY", 2)
    cipher = AesCipher([NEW])
    sealed = [cipher.encrypt(b"text", b"here") for _ in range(6)]
    assert len(set(sealed)) == 6 and len({each[:16] for each in sealed}) > 1
    assert {AesCipher([OLD, NEW]).decrypt(each, b"here") for each in sealed} == {b"text"}
    with pytest.raises(ValueError, match="No key fits"):
        cipher.decrypt(sealed[0], b"there")
