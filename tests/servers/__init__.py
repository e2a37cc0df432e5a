"""Throwaway database servers, and the stores that tests run on."""

from tests.servers.proxy import Proxy
from tests.servers.server import Server, find_program, free_port
from tests.servers.specs import make_store, split_spec, with_namespace

__all__ = ["Proxy", "Server", "find_program", "free_port", "make_store", "split_spec", "with_namespace"]
