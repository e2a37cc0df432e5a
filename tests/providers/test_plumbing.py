"""What all providers share: URL options, errors without passwords, missing drivers."""

import asyncio
import subprocess
import sys

import pytest

from chronicle_py.errors import ChronicleError, SagaUsageError, StoreError
from chronicle_py.provider import DriverErrors, take_flag, take_namespace
from tests.servers import make_store


@pytest.mark.parametrize(
    ("url", "rest", "namespace"),
    [
        ("db://host/x", "db://host/x", "default"),
        ("db://host/x?namespace=a", "db://host/x", "a"),
        ("db://u:p%40@h1,h2/x?a=%2F+&namespace=a%26b%00%C3%A9&c", "db://u:p%40@h1,h2/x?a=%2F+&c", "a&b\0é"),
        (" db://host/x?namespace=a\r\n", "db://host/x", "a"),
        ("db://host/x\n", "db://host/x", "default"),
        ("db://host:1/x?user=me@there&namespace=a@b", "db://host:1/x?user=me@there", "a@b"),
        ("db:////home/me@work/#1.db", "db:////home/me@work/#1.db", "default"),
        ("db:///x?my_namespace=a", "db:///x?my_namespace=a", "default"),
    ],
)
def test_the_namespace_is_taken_out_and_the_rest_of_the_url_is_untouched(url, rest, namespace):
    assert take_namespace(url, None) == (rest, namespace)


@pytest.mark.parametrize(
    ("url", "namespace", "cause"),
    [
        ("db://h?namespace=a", "b", "two namespaces"),
        ("db://h?namespace=a&namespace=b", None, "different values"),
        ("db://h?namespace=%FF", None, "not valid UTF-8"),
        ("db://h", "é" * 257, "512 bytes"),
    ],
)
def test_an_unclear_namespace_is_refused(url, namespace, cause):
    with pytest.raises(SagaUsageError, match=cause):
        take_namespace(url, namespace)


@pytest.mark.parametrize("scheme", ["redis", "redis+cluster", "postgresql", "mongodb"])
@pytest.mark.parametrize(
    "password",
    ["#hunter2", "1#hunter2", "1?hunter2", "1/hunter2", "a@b/hunter2", "1/a?hunter2", "1/a=hunter2"],
)
def test_a_password_that_a_driver_would_take_for_an_address_is_refused(scheme, password):
    with pytest.raises(StoreError, match="%23") as caught:
        make_store(f"{scheme}://:{password}@127.0.0.1:1/0")
    assert "hunter" not in str(caught.value)


def test_a_password_with_no_colon_before_it_is_not_shown():
    assert DriverErrors("Test", "db://hunter2@host:1/x").store == "The Test store at db://host:1/x"


@pytest.mark.parametrize("user", ["", "me@", "me:hunter2@", "me:a@hunter2@"])
@pytest.mark.parametrize("address", ["host/x", "host:1", "one:1,two:2/x", "[::1]:1/x", "/run/db.sock"])
@pytest.mark.parametrize("options", ["name=me@work", "a=b:c&name=@shop@&password=x@hunter2"])
def test_an_at_sign_in_an_option_leaves_the_address_in_the_message(user, address, options):
    with pytest.raises(StoreError) as caught, DriverErrors("Test", f"db://{user}{address}?{options}"):
        raise OSError(f"{address.removesuffix('/x')} refused")
    cause = f"OSError: {address.removesuffix('/x')} refused"
    assert str(caught.value) == f"The Test store at db://{address} failed: {cause}"


def test_a_flag_is_true_false_or_refused():
    assert take_flag("db://h?risky=True", "risky") == ("db://h", True)
    assert take_flag("db://h?risky=0", "risky") == ("db://h", False)
    assert take_flag("db://h", "risky") == ("db://h", False)
    with pytest.raises(SagaUsageError, match="true or false"):
        take_flag("db://h?risky=ture", "risky")


@pytest.mark.parametrize(
    ("url", "echo"),
    [
        ("db://user:hunter2@host/x", "hunter2"),
        ("db://:hunter2@host/x", "hunter2"),
        ("db://user:hunter%32@host/x", "hunter2"),
        ("db://user:hunter2/more@host/x", "'hunter2'"),
        ("db://user:more@hunter2?x@host/x", "hunter2"),
        ("db://user:hunter2?a=b@host/x", "hunter2"),
        ("db://user:hunter2@host/x?name=me@work", "hunter2"),
        ("db://host/x?password=hunter2&a=b", "hunter2"),
        ("db://host/x?sslpassword=hunter2", "hunter2"),
        ("db://host/x?password=a:b@hunter2", "hunter2"),
    ],
)
def test_a_drivers_error_keeps_its_cause_and_loses_the_password(url, echo):
    cause = "store at db://host/x failed: ValueError: bad"
    with pytest.raises(StoreError, match=cause) as caught, DriverErrors("Test", url):
        raise ValueError(f"bad {echo} in {url}")
    assert "hunter" not in str(caught.value)
    assert (caught.value.__cause__, caught.value.__context__) == (None, None)


@pytest.mark.parametrize("target", ["user:hunter2@host/x", "host=a password=hunter2 user=b"])
def test_a_connection_string_that_is_no_url_loses_its_password_too(target):
    with pytest.raises(StoreError) as caught, DriverErrors("Test", target):
        raise ValueError("bad 'hunter2'")
    assert "hunter" not in str(caught.value)


@pytest.mark.parametrize("error", [asyncio.CancelledError(), StoreError("as it is")])
def test_cancellation_and_chronicles_own_errors_pass_through(error):
    with pytest.raises(type(error)) as caught, DriverErrors("Test"):
        raise error
    assert caught.value is error


def test_a_missing_driver_names_the_extra(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("chronicle_postgres")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "asyncpg", None)
    with pytest.raises(ChronicleError, match=r"'asyncpg'.*chronicle-saga\[postgres\]"):
        import chronicle_postgres  # noqa: F401


def test_the_testing_package_needs_pytest_only_for_the_suite():
    code = """
import sys, chronicle_py.testing
assert "pytest" not in sys.modules
from chronicle_py.testing import StoreConformance"""
    subprocess.run([sys.executable, "-c", code], check=True)
