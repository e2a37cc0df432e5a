"""Finds the provider for a store URL."""

from chronicle_py.errors import StoreError
from chronicle_py.plugins import plugins
from chronicle_py.provider.store import SagaStore


def open_store(url: str) -> SagaStore:
    """The store that a URL names, not yet connected."""
    providers = plugins("chronicle.stores")
    scheme, separator, rest = url.strip().partition("://")
    scheme = scheme.lower()
    if not separator or scheme not in providers:
        # Text with no scheme is not echoed: it may be a connection string with a password in it.
        named = separator and scheme.replace("+", "").replace("-", "").isalnum()
        fault = f"Unknown store URL scheme {scheme!r}" if named else "The store URL has no scheme"
        known = ", ".join(f"{name}://" for name in sorted(providers))
        raise StoreError(f"{fault}. Use one of {known}; for a file, sqlite:///sagas.db")
    store: SagaStore = providers[scheme].load()(f"{scheme}://{rest}")
    return store
