"""Makes a handler's own SQL happen exactly once, whichever store keeps the sagas."""

try:
    from chronicle_py.sql.sessions import once, once_blocking
    from chronicle_py.sql.table import metadata
except ImportError as error:
    raise ImportError("chronicle_py.sql needs SQLAlchemy. Install chronicle-saga[sql].") from error

__all__ = ["metadata", "once", "once_blocking"]
