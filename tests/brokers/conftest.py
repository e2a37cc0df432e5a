import pytest

from tests.brokers.buses import BUSES
from tests.brokers.shop import World
from tests.servers import kafka
from tests.servers.nats import NatsServer
from tests.servers.rabbitmq import RabbitServer


@pytest.fixture(scope="session")
def rabbitmq_server():
    with RabbitServer(consumer_timeout=4000, channel_tick_interval=250) as server:
        yield server


@pytest.fixture(scope="session")
def nats_server():
    with NatsServer() as server:
        yield server


@pytest.fixture(scope="session")
def kafka_server():
    with kafka.kafka_server() as server:
        yield server


@pytest.fixture(params=BUSES)
def kind(request):
    return request.param


@pytest.fixture
def server(request, kind):
    return request.getfixturevalue(f"{kind}_server")


@pytest.fixture
async def bus(kind, server):
    async with BUSES[kind](server.url) as opened:
        yield opened


@pytest.fixture
def world():
    return World()
