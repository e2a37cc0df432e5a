"""An order service on FastAPI and SQLAlchemy."""
