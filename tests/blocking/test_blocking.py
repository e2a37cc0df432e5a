import asyncio
import inspect
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest
from pydantic import BaseModel

from chronicle_py import (
    BlockingCoordinator,
    InvalidMessage,
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaState,
    SagaUsageError,
    StoreError,
    WaitTimeout,
    starts,
)
from tests.support import ROOT

tenant = ContextVar("tenant")


class Add(BaseModel):
    account: str = "a"


class Total(BaseModel):
    count: int = 0


class Account(Saga[Total]):
    correlate_by = "account"

    def __init__(self, during=None):
        self.during = during

    @starts
    async def add(self, message: Add):
        self.data.count += 1
        if self.during is not None and inspect.isawaitable(waiting := self.during()):
            await waiting


def running(during):
    return BlockingCoordinator([Account], store="memory://", factory=lambda saga: saga(during), worker=False)


def loop_threads():
    return [thread for thread in threading.enumerate() if thread.name == "chronicle"]


def test_it_has_every_method_of_the_coordinator_with_the_same_signature():
    public = {
        name: each
        for name, each in inspect.getmembers(SagaCoordinator)
        if name[0] != "_" or name == "__init__"
    }
    for name, original in public.items():
        twin = vars(BlockingCoordinator)[name]
        if not isinstance(original, property):
            assert inspect.signature(twin) == inspect.signature(original)
            assert not inspect.iscoroutinefunction(twin)


def test_type_checkers_see_the_real_signatures():
    """Its wrong calls are marked, and mypy fails on a mark that it does not need."""
    command = [sys.executable, "-m", "mypy", "tests/blocking/typed_use.py"]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert "typed_use" not in checked.stdout and "1 source file" in checked.stdout, checked.stdout


def test_many_threads_share_it(store):
    with BlockingCoordinator([Account], store=store) as coordinator, ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: coordinator.process(Add(), SagaContext(message_id=n // 2)), range(60)))
        assert coordinator.inspect(Account, "a").data.count == 30
        assert coordinator.reject(Account, "a", "closed").state is SagaState.REJECTED
        assert coordinator.purge(Account, "a") == 1
    assert not loop_threads()


def test_errors_reach_the_caller_as_they_are():
    with running(None) as coordinator:
        coordinator.process(Add())
        with pytest.raises(InvalidMessage):
            coordinator.process({})
        with pytest.raises(WaitTimeout):
            coordinator.wait(Account, "a", timeout=0)
        with pytest.raises(SagaUsageError, match="already started"):
            coordinator.start()
        with pytest.raises(SagaUsageError, match="grace"):
            coordinator.stop(grace=-1)
        assert coordinator.saga_names() == ["Account"]
    with pytest.raises(SagaUsageError, match="Use `with`"):
        coordinator.process(Add())


def test_a_failed_start_leaves_no_thread_and_can_be_tried_again(tmp_path):
    coordinator = BlockingCoordinator([Account], store=f"sqlite:///{tmp_path}/sagas.db")
    with pytest.raises(StoreError):
        coordinator.start(create=False)
    assert not loop_threads()
    with coordinator:
        assert coordinator.find() == []


def test_handlers_see_the_callers_context_variables():
    seen = []
    with running(lambda: seen.append(tenant.get())) as coordinator:
        tenant.set("acme")
        coordinator.process(Add())
    assert seen == ["acme"]


def test_a_call_from_an_async_handler_is_refused_rather_than_hanging():
    with running(lambda: coordinator.find()) as coordinator:
        [result] = coordinator.process(Add())
    assert "would wait for itself" in str(result.error)


def test_stopping_frees_a_thread_that_still_waits():
    entered = threading.Event()
    with running(lambda: entered.set() or asyncio.Future()) as coordinator, ThreadPoolExecutor() as threads:
        call = threads.submit(coordinator.process, Add())
        entered.wait()
        coordinator.stop(grace=0)
        with pytest.raises(StoreError, match="has stopped"):
            call.result()


def check_in_a_process(name, folder):
    subprocess.run(
        [sys.executable, "-m", "tests.blocking.forking", name, folder], cwd=ROOT, check=True, timeout=90
    )


def test_a_fork_is_refused_clearly_and_a_signal_interrupts_the_call(tmp_path):
    check_in_a_process("forks_and_signals", tmp_path)


def test_a_forked_child_loses_no_write_when_its_parent_closes_the_same_file(tmp_path):
    check_in_a_process("outliving_the_parent", tmp_path)
