"""The library's front."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from datetime import timedelta
from functools import partial
from typing import Any, Self, TypeVar, overload

from chronicle_py import lifecycle
from chronicle_py.cipher import Cipher
from chronicle_py.clock import Clock, Duration, to_seconds
from chronicle_py.context import SagaContext, SagaId
from chronicle_py.definition.catalog import Catalog, SagaRef, name_of
from chronicle_py.errors import NotRunning, SagaDefinitionError, SagaUsageError
from chronicle_py.ids import id_text
from chronicle_py.observer import Observer
from chronicle_py.operations import acts, finding, purging, reading
from chronicle_py.operations.associated import Association, associated
from chronicle_py.operations.backlog import Backlog, backlog
from chronicle_py.operations.bulk import BulkAct, Progress
from chronicle_py.operations.cases import NEEDING_A_PERSON, CaseFilter
from chronicle_py.operations.groups import CaseGroup, case_groups
from chronicle_py.operations.health import Health, health
from chronicle_py.operations.stats import Stats, stats
from chronicle_py.pipeline import flow, seeker
from chronicle_py.provider.protocols import JoinsTransactions
from chronicle_py.provider.records import END_OF_TIME
from chronicle_py.provider.registry import open_store
from chronicle_py.provider.store import SagaStore
from chronicle_py.runtime.engine import CallHook, Engine, Publisher, Settings
from chronicle_py.saga import Saga
from chronicle_py.views import Effect, Page, SagaResult, SagaSummary, SagaView

TData = TypeVar("TData")

Factory = Callable[
    [Any], Saga[Any] | Awaitable[Any] | AbstractContextManager[Any] | AbstractAsyncContextManager[Any]
]

_NO_CONTEXT = SagaContext()


class SagaCoordinator:
    """Takes messages to sagas, and runs their recovery, retries, timers and outbox.

    With no sagas it can still read, assign and purge those of any store.
    """

    def __init__(
        self,
        sagas: Iterable[type[Saga[Any]]],
        *,
        store: str | SagaStore,
        factory: Factory | None = None,
        publisher: Publisher | None = None,
        lease: Duration = 30,
        lock_timeout: Duration = 60,
        worker: bool = True,
        concurrency: int = 64,
        threads: int = 128,
        cipher: Cipher | None = None,
        on_attention: Callable[[SagaSummary], object] | None = None,
        on_compensation_error: Callable[[Effect, Exception], object] | None = None,
        observer: Observer | None = None,
        clock: Clock | None = None,
    ) -> None:
        self._catalog = catalog = Catalog(sagas)
        if factory is None:
            catalog.require_no_dependencies()
        if publisher is None:
            catalog.require_takers()
        if not isinstance(store, str | SagaStore):
            raise SagaDefinitionError(f"store must be a URL or a SagaStore, not {type(store).__name__}")
        for what, count in ("concurrency", concurrency), ("threads", threads):
            if type(count) is not int or count < 1:
                raise SagaDefinitionError(f"{what} must be a whole number from 1, not {count!r}")
        if cipher is not None and not (hasattr(cipher, "encrypt") and hasattr(cipher, "decrypt")):
            raise SagaDefinitionError(
                f"cipher must be a Cipher, such as AesCipher([key]), not a {type(cipher).__name__}"
            )
        self._settings = Settings(
            catalog=catalog,
            clock=clock or Clock(),
            lease=to_seconds(lease, "lease", zero=False),
            lock_timeout=to_seconds(lock_timeout, "lock_timeout"),
            concurrency=concurrency,
            threads=threads,
            cipher=cipher,
            factory=factory,
            publisher=publisher,
            on_compensation_error=on_compensation_error,
            on_attention=on_attention,
        )
        self._store = open_store(store) if isinstance(store, str) else store
        self._observer = observer
        self._worker = worker
        self._running: lifecycle.Running | None = None
        self._starting = False

    @property
    def sagas(self) -> Mapping[str, type[Saga[Any]]]:
        """The saga classes, by name."""
        return {name: definition.saga for name, definition in self._catalog.definitions.items()}

    @property
    def message_types(self) -> Mapping[str, type]:
        """The classes that the sagas handle, await or publish, by name and by former name."""
        return self._catalog.message_types

    async def start(
        self, *, store: str | SagaStore | None = None, worker: bool | None = None, create: bool = True
    ) -> None:
        """`store` and `worker` override the constructor's. With `create=False`, the store must exist."""
        if self._running is not None or self._starting:
            raise SagaUsageError("The coordinator is already started")
        chosen = open_store(store) if isinstance(store, str) else store or self._store
        works = self._worker if worker is None else worker
        self._starting = True
        try:
            self._running = await lifecycle.start(self._settings, chosen, self._observer, works, create)
        finally:
            self._starting = False

    async def stop(self, *, grace: Duration = 5) -> None:
        """Work that is still running after `grace` is interrupted, and resumed by the next worker."""
        seconds = to_seconds(grace, "grace", SagaUsageError)
        running, self._running = self._running, None
        if running is not None:
            await running.stop(seconds)

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    async def process(
        self,
        message: object,
        context: SagaContext | None = None,
        *,
        on_completed: CallHook | None = None,
        on_rejected: CallHook | None = None,
    ) -> list[SagaResult]:
        """Give a message to each saga that handles it. Once this returns, it is safe to acknowledge."""
        return await flow.process(self._engine(), message, context or _NO_CONTEXT, on_completed, on_rejected)

    async def submit(
        self, message: object, context: SagaContext | None = None, *, transaction: object = None
    ) -> None:
        """Store a message for a worker to handle, and return at once. `wait` gives the outcome.

        With `transaction`, the caller's own open one on the store's database, it is stored if that commits.
        """
        if insert := await self._submit(message, context, transaction):
            if (inserting := insert()) is not None:
                await inserting
            self._started().post.expect()

    def saga_keys(self, message: object, context: SagaContext) -> list[tuple[str, str]]:
        """The name and id of each saga that a message is for, as far as that can be told without I/O."""
        return seeker.known_keys(self._started().engine, message, context) if self._running else []

    async def run_due(self) -> None:
        """Do the worker's job until nothing is due, even with `worker=False`."""
        await self._started().run_due()

    @overload
    async def inspect(self, saga: type[Saga[TData]], id: SagaId) -> SagaView[TData] | None: ...
    @overload
    async def inspect(self, saga: str, id: SagaId) -> SagaView[Any] | None: ...
    async def inspect(self, saga: SagaRef, id: SagaId) -> SagaView | None:
        """All that is known of one saga, or None if the store has no such saga. It takes no lock."""
        return await reading.inspect(self._engine(), *_key(saga, id))

    async def wait(self, saga: SagaRef, id: SagaId, *, timeout: Duration | None = None) -> SagaView:
        """Until the saga is completed, rejected or in need of attention; else raises `TimeoutError`."""
        seconds = None if timeout is None else to_seconds(timeout, "timeout", SagaUsageError)
        return await reading.wait(self._engine(), *_key(saga, id), seconds)

    async def saga_names(self) -> list[str]:
        """The names that the store has sagas under, whether or not this coordinator has their classes."""
        return sorted(await self._engine().storage.names())

    async def find(
        self,
        saga: SagaRef | None = None,
        *,
        state: finding.States | None = None,
        needs_attention: bool | None = None,
        reason: str | None = None,
        error: str | None = None,
        service: str | None = None,
        owner: str | None = None,
        association: Association | None = None,
        id_contains: str | None = None,
        older_than: Duration | None = None,
        newer_than: Duration | None = None,
        has_work: bool = False,
        newest_first: bool = False,
        limit: int = 100,
        cursor: str | None = None,
        most_read: int | None = None,
    ) -> Page:
        """A page of sagas, oldest first. A saga's age is its oldest case's, or else its time in its state.

        `has_work` keeps those that the worker has something to do for, in order of `wake_at`. With
        `most_read`, a page ends once about so many were looked at, however few of them matched.
        """
        engine, cases = self._engine(), CaseFilter(reason, error, service, owner)
        labels = finding.labels_for(state, needs_attention)
        search = finding.Search(
            sagas=await self._names(saga),
            labels=[each for each in labels if each in NEEDING_A_PERSON or not cases.needs_a_case],
            earliest=0 if newer_than is None else max(finding.time_ago(engine, newer_than, "newer_than"), 0),
            latest=END_OF_TIME if older_than is None else finding.time_ago(engine, older_than, "older_than"),
            cases=cases,
            association=association,
            id_contains=id_contains,
            has_work=has_work,
        )
        return await search.page(engine, newest_first, limit, cursor, most_read)

    async def stats(
        self, saga: SagaRef | None = None, *, window: Duration = timedelta(days=1), logs: range | None = None
    ) -> Stats:
        """What is open, and how recovery has gone. `logs=range(100)` reads only the oldest hundred's logs."""
        engine = self._engine()
        return await stats(engine, await self._names(saga), finding.time_ago(engine, window, "window"), logs)

    async def case_groups(
        self,
        saga: SagaRef | None = None,
        *,
        reason: str | None = None,
        error: str | None = None,
        service: str | None = None,
        owner: str | None = None,
    ) -> list[CaseGroup]:
        """The open cases by cause, largest group first. `error` is a class's name; "" selects none."""
        wanted = CaseFilter(reason, error, service, owner)
        return await case_groups(self._engine(), await self._names(saga), wanted)

    async def backlog(self) -> list[Backlog]:
        """What waits for a person or a worker: of this coordinator's sagas, or if it has none, of all."""
        return [await backlog(self._engine(), name) for name in [*self.sagas] or await self.saga_names()]

    async def health(self) -> Health:
        """Whether the store answers and the worker keeps up. It never raises, or takes long."""
        return await health(self._running)

    async def reject(
        self,
        saga: SagaRef,
        id: SagaId,
        reason: str | Exception,
        *,
        by: str | None = None,
        note: str | None = None,
        expect: int | None = None,
    ) -> SagaView:
        """Reject and undo a saga that has not completed. A running handler stops before its next step.

        If that takes over `lock_timeout`, it returns with the request stored. Like every act, it is
        refused if there is nothing to do, or if the saga's `version` is no longer `expect`.
        """
        return await self._operator(saga, id, by, note, expect).reject(reason)

    async def retry(
        self,
        saga: SagaRef,
        id: SagaId,
        *,
        by: str | None = None,
        note: str | None = None,
        expect: int | None = None,
    ) -> SagaView:
        """Try again, now, whatever needs attention or is backing off."""
        return await self._operator(saga, id, by, note, expect).retry()

    async def resolve(
        self,
        saga: SagaRef,
        id: SagaId,
        sequence: int | Iterable[int],
        *more: int,
        by: str | None = None,
        note: str | None = None,
        expect: int | None = None,
    ) -> SagaView:
        """Record that an effect, or each of several, was undone by hand."""
        return await self._operator(saga, id, by, note, expect).settle("resolve", sequence, more)

    async def accept(
        self,
        saga: SagaRef,
        id: SagaId,
        sequence: int | Iterable[int],
        *more: int,
        by: str | None = None,
        note: str | None = None,
        expect: int | None = None,
    ) -> SagaView:
        """Let effects stand, or set aside parked, late, interrupted or unsent messages, or hooks."""
        return await self._operator(saga, id, by, note, expect).settle("accept", sequence, more)

    async def assign(
        self,
        saga: SagaRef,
        id: SagaId,
        owner: str | None,
        *,
        by: str | None = None,
        note: str | None = None,
        expect: int | None = None,
    ) -> SagaView:
        """Name the person who owns the case, or with None, nobody. It never waits for a handler."""
        return await self._operator(saga, id, by, note, expect).assign(owner)

    async def retry_all(
        self,
        saga: SagaRef | None = None,
        *,
        reason: str | None = None,
        error: str | None = None,
        service: str | None = None,
        owner: str | None = None,
        old: bool = False,
        by: str | None = None,
        note: str | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Record a retry of the matching cases, for the workers to make, and return how many cases.

        Without `old`, it skips those whose keys were first used over 23 hours ago.
        """
        act, wanted = acts.describe_act("retry", by, note), CaseFilter(reason, error, service, owner)
        return await BulkAct(self._engine(), act, wanted, old=old).record(await self._names(saga), progress)

    async def assign_all(
        self,
        to: str | None,
        saga: SagaRef | None = None,
        *,
        reason: str | None = None,
        error: str | None = None,
        service: str | None = None,
        owner: str | None = None,
        by: str | None = None,
        note: str | None = None,
        progress: Progress | None = None,
    ) -> int:
        """Assign each saga that has a matching case, and return how many of those cases changed hands."""
        act, wanted = acts.describe_act("assign", by, note, to), CaseFilter(reason, error, service, owner)
        return await BulkAct(self._engine(), act, wanted).record(await self._names(saga), progress)

    async def purge(
        self,
        saga: SagaRef | None = None,
        id: SagaId | None = None,
        *,
        older_than: Duration | None = None,
        association: Association | None = None,
        forget: bool = False,
        progress: Progress | None = None,
        on_left: Callable[[SagaSummary, str], object] | None = None,
    ) -> int:
        """Remove ended sagas that have nothing outstanding, and return how many.

        With no `saga` it takes this coordinator's own, or if it has none, all in the store. `on_left` is
        called with each saga that was selected and stays, and why.
        """
        engine = self._engine()
        if (id, older_than, association) == (None, None, None) or (
            id is not None and (not saga or association)
        ):
            raise SagaUsageError(
                "Give `purge` an age with `older_than`, an `association`, or one saga and its id"
            )
        ended_by = END_OF_TIME if older_than is None else finding.time_ago(engine, older_than, "older_than")
        purge = purging.Purge(engine, ended_by, forget, progress, on_left)
        if saga is not None and id is not None:
            stored = await engine.storage.read(_key(saga, id))
            return await purge.these([stored] if stored else [])
        names = [*self.sagas] if saga is None and self.sagas else await self._names(saga)
        if association is not None:
            return await purge.these(await associated(engine, names, association))
        return await purge.all_of(names)

    async def _names(self, saga: SagaRef | None) -> list[str]:
        return await self.saga_names() if saga is None else [name_of(saga)]

    async def _submit(
        self, message: object, context: SagaContext | None, transaction: object
    ) -> Callable[[], Awaitable[None] | None] | None:
        """With a transaction, gives what inserts the message, to be called on the transaction's thread."""
        repository, post = self._engine().storage.store.repository, self._started().post
        if transaction is not None and not isinstance(repository, JoinsTransactions):
            raise SagaUsageError(
                "`transaction=` needs a store on PostgreSQL or MongoDB, and this one is neither"
            )
        records = await post.write(message, context or _NO_CONTEXT, transaction is not None)
        if transaction is not None and isinstance(repository, JoinsTransactions):
            return partial(repository.insert_in, transaction, records) if records else None
        await post.store(records)
        return None

    def _operator(
        self, saga: SagaRef, id: SagaId, by: str | None, note: str | None, expect: int | None
    ) -> acts.Operator:
        return acts.Operator(self._engine(), self._started().post, _key(saga, id), by, note, expect)

    def _engine(self) -> Engine:
        engine = (self._running or self._started()).engine
        if engine.loop is not asyncio.get_running_loop():
            raise SagaUsageError(
                "The coordinator runs on another event loop. From other threads, use BlockingCoordinator."
            )
        return engine

    def _started(self) -> lifecycle.Running:
        if self._running is None:
            raise NotRunning("The coordinator is not running. Use `async with`, or await `start()` first.")
        return self._running


def _key(saga: SagaRef, id: SagaId) -> tuple[str, str]:
    return name_of(saga), id_text(id, "The saga id")
