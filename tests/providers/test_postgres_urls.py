"""URLs as other clients and hosting services write them."""

import asyncio
import shutil
import socket
import subprocess

import pytest

from chronicle_postgres import PostgresStore
from chronicle_py.errors import StoreError
from chronicle_py.provider.registry import open_store
from tests.providers.helpers import a_write, opened
from tests.servers import find_program, with_namespace
from tests.servers.postgres import PostgresServer, connected

ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


def certify(folder, name):
    """A certificate for 127.0.0.1 that signs itself."""
    subprocess.run(
        [
            *(find_program("openssl", "apt-get install openssl"), "req", "-x509", "-nodes", "-days", "2"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-subj", f"/CN={name}"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f"{name}.key", "-out", f"{name}.crt"),
        ],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    return str(folder / f"{name}.crt")


class TlsServer(PostgresServer):
    def prepare(self):
        super().prepare()
        self.certificate = certify(self.folder / "data", "server")
        self.other_certificate = certify(self.folder, "other")
        if self.user:
            shutil.chown(self.folder / "data" / "server.key", self.user)


@pytest.fixture(scope="module")
def tls_server():
    with TlsServer(ssl="on") as server:
        yield server


async def ask(url, statement):
    async with opened(open_store(url)) as store:
        [row] = await store.repository.connection.fetch(statement)
        return tuple(row)


@pytest.mark.parametrize("driver", ["asyncpg", "psycopg", "psycopg2", "pg8000"])
async def test_a_scheme_may_name_a_driver(postgres_server, driver):
    async with opened(
        open_store(with_namespace(postgres_server.url.replace("://", f"+{driver}://")))
    ) as store:
        assert await store.commit([a_write()]) == [True]


@pytest.mark.parametrize(
    "options",
    [
        "channel_binding=prefer&gssencmode=disable&connect_timeout=10&sslsni=1",
        "ssl=false&channel_binding=disable&keepalives=0&connect_timeout=0",
        "schema=public&pgbouncer=true&connection_limit=1&pool_timeout=20",
        "supa=base-pooler.x&target_session_attrs=read-write&prepared_statement_cache_size=0",
    ],
)
async def test_other_clients_options_are_accepted(postgres_server, options):
    async with opened(open_store(with_namespace(f"{postgres_server.url}?{options}"))) as store:
        assert await store.commit([a_write()]) == [True]


async def test_hosts_may_be_options(postgres_server):
    url = f"postgresql://chronicle@/postgres?host=127.0.0.1:{postgres_server.port}&host=/no/such/folder"
    assert await ask(url, "SELECT inet_server_port()") == (postgres_server.port,)


async def test_settings_reach_the_server_as_text(postgres_server):
    options = (
        "options=-c%20work_mem%3D7MB%20--shop.name%3Da%5C%20b&shop.owner=O'Neil%5C&application_name=orders"
    )
    names = "work_mem", "shop.name", "shop.owner", "application_name"
    statement = "SELECT " + ", ".join(f"current_setting('{name}')" for name in names)
    assert await ask(f"{postgres_server.url}?{options}", statement) == ("7MB", "a b", "O'Neil\\", "orders")


async def test_schema_says_where_the_tables_go(postgres_server):
    url = postgres_server.new_database()
    async with connected(url) as admin:
        await admin.execute('CREATE SCHEMA "Shop"')
        async with opened(PostgresStore(url + "?schema=Shop")) as store:
            await store.commit([a_write()])
        assert await admin.fetchval('SELECT count(*) FROM "Shop".chronicle_state') == 1


async def test_keepalives_are_set_on_the_socket(postgres_server):
    url = postgres_server.url + "?keepalives=1&keepalives_interval=11&keepalives_count=4"
    async with opened(PostgresStore(url)) as store:
        [connection] = store.repository.connection._pool._idle
        assert connection.socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert connection.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 11
        assert connection.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 4


async def test_connect_timeout_takes_the_place_of_the_calls_timeout_while_connecting(tls_server):
    tls_server.pause()
    try:
        patient = PostgresStore(tls_server.url + "?connect_timeout=100", timeout=2)
        opening = asyncio.create_task(patient.open())
        with pytest.raises(StoreError, match="did not answer"):
            await PostgresStore(tls_server.url + "?connect_timeout=2.2", timeout=1000).open()
    finally:
        tls_server.resume()
    await opening
    await patient.close()


VERIFYING = ["ssl=true", "sslrootcert=system", "sslmode=require&channel_binding=require", "sslaccept=strict"]
ENCRYPTING = ["ssl=require", "ssl=no-verify", "ssl=true&sslmode=require", "requiressl=1"]


@pytest.mark.parametrize("options", VERIFYING)
async def test_a_server_must_be_trusted_by_the_system_and_be_the_host_named(tls_server, options, monkeypatch):
    url = f"{tls_server.url}?{options}"
    monkeypatch.setenv("SSL_CERT_FILE", tls_server.certificate)
    assert await ask(url, ENCRYPTED) == (True,)
    with pytest.raises(StoreError, match="Hostname mismatch"):
        await ask(url.replace("127.0.0.1", "localhost"), ENCRYPTED)
    monkeypatch.setenv("SSL_CERT_FILE", tls_server.other_certificate)
    with pytest.raises(StoreError, match="certificate verify failed"):
        await ask(url, ENCRYPTED)


@pytest.mark.parametrize("options", ENCRYPTING)
async def test_tls_can_be_required_without_trust(tls_server, options):
    assert await ask(f"{tls_server.url}?{options}", ENCRYPTED) == (True,)


@pytest.mark.parametrize("options", VERIFYING + ENCRYPTING)
async def test_a_server_without_tls_is_refused(postgres_server, tls_server, options, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", tls_server.certificate)
    with pytest.raises(StoreError, match="rejected SSL"):
        await ask(f"{postgres_server.url}?{options}", ENCRYPTED)


async def test_what_stands_in_for_channel_binding_is_said(tls_server, caplog):
    url = f"{tls_server.url}?channel_binding=require&sslrootcert="
    assert await ask(url + tls_server.certificate, ENCRYPTED) == (True,)
    assert "taken as sslmode=verify-full" in caplog.text
    with pytest.raises(StoreError, match=r"verify failed.*channel_binding"):
        await ask(url + tls_server.other_certificate, ENCRYPTED)


@pytest.mark.parametrize(
    "options",
    [
        *("gssencmode=require", "require_auth=scram-sha-256", "requirepeer=postgres", "sslcrldir=/lists"),
        *("channel_binding=require&sslmode=disable", "sslrootcert=system&sslmode=disable"),
        *("ssl=true&sslmode=prefer", "ssl=false&sslmode=require", "requiressl=1&sslmode=prefer"),
        *(
            "ssl=maybe",
            "channel_binding=required",
            "connect_timeout=soon",
            "pgbouncer=2",
            "keepalives_idle=-1",
        ),
        "ssl_mode=require",
    ],
)
async def test_an_option_that_cannot_be_honoured_is_refused_by_name(postgres_server, options):
    with pytest.raises(StoreError, match=options.partition("=")[0]):
        await PostgresStore(f"{postgres_server.url}?{options}").open()
