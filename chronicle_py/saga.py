"""The classes that users subclass."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, ClassVar, Generic, Literal, NoReturn, cast, overload

from typing_extensions import TypeVar

from chronicle_py.clock import Duration
from chronicle_py.context import SagaContext, SagaId
from chronicle_py.definition.table import definition_of
from chronicle_py.errors import SagaDefinitionError, SagaUsageError, TransientError
from chronicle_py.retry import ExceptionTypes
from chronicle_py.runtime.steps import run_group, run_step
from chronicle_py.runtime.turn import Turn
from chronicle_py.step import Step
from chronicle_py.views import SagaState

TData = TypeVar("TData", default=None)
T = TypeVar("T")


def _hook(method: Callable[..., Awaitable[None]]) -> Callable[[Any, SagaContext], Any]:
    """Lets a type checker accept an override that is plain as well as one that is async."""
    return method


class _NoTurn:
    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise SagaUsageError(
            "A saga has its id, state and data only while a coordinator runs one of its handlers, "
            "compensations or hooks. To test one, use chronicle_py.testing.SagaHarness."
        )


class Saga(Generic[TData]):
    """A long-running process whose effects are undone, last first, if it is rejected."""

    name: ClassVar[str]
    """What the saga is stored under; by default, the name of its class."""
    correlate_by: ClassVar[str | None] = None
    """The field of a message that holds the saga's id."""
    publishes: ClassVar[Sequence[type]] = ()
    transient: ClassVar[ExceptionTypes] = (TransientError,)
    """Exceptions that interrupt a message rather than reject the saga."""

    _turn: Turn = cast(Turn, _NoTurn())

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__
        # A base class may be incomplete, or name a type defined further down. The coordinator tries again.
        with suppress(SagaDefinitionError):
            definition_of(cls)

    @property
    def id(self) -> str:
        return self._turn.session.saga_id

    @property
    def state(self) -> SagaState:
        return self._turn.state

    @property
    def data(self) -> TData:
        data: TData = self._turn.draft.value
        return data

    @data.setter
    def data(self, data: TData) -> None:
        self._turn.draft.value = data

    def complete(self) -> None:
        """Complete the saga when this handler returns."""
        self._turn.complete()

    def reject(self, reason: str | Exception = "rejected") -> NoReturn:
        """End the handler, and undo the saga."""
        self._turn.reject(reason)

    def publish(self, message: object, *, metadata: Mapping[str, Any] | None = None) -> None:
        """Send a message once this method's changes are committed."""
        self._turn.publish(message, metadata)

    def schedule(self, message: object, *, after: Duration) -> None:
        """Deliver a message to this same saga later."""
        self._turn.schedule(message, after)

    def unschedule(self, message_type: type) -> None:
        """Cancel this saga's timers of a type."""
        self._turn.unschedule(message_type)

    @overload
    async def run(self, step: Step[T], *, optional: Literal[False] = False) -> T: ...
    @overload
    async def run(self, step: Step[T], *, optional: bool) -> T | None: ...
    async def run(self, step: Step[T], *, optional: bool = False) -> T | None:
        """Run a step durably, and return its result. An optional step that fails gives None."""
        return await run_step(self._turn, step, optional)

    async def run_all(self, steps: Iterable[Step[T]], *, limit: int = 64, fail_fast: bool = True) -> list[T]:
        """Run steps side by side, at most `limit` at a time, and return their results in order."""
        return await run_group(self._turn, list(steps), limit, fail_fast)

    def resolve_id(self, message: Any, context: SagaContext) -> SagaId | Awaitable[SagaId | None] | None:
        """Which saga a message is for."""
        return definition_of(type(self)).route(type(message)).correlate(message, context)

    def business_value(self) -> float | Decimal | None:
        """What is at stake, for operators to rank cases by. Asked after each handler."""
        return None

    @_hook
    async def on_completed(self, context: SagaContext) -> None:
        """Runs at least once after the saga completes."""

    @_hook
    async def on_rejected(self, context: SagaContext) -> None:
        """Runs at least once after the saga is rejected, first before its compensations."""

    @_hook
    async def on_compensated(self, context: SagaContext) -> None:
        """Runs at least once after every undo is settled."""
