"""A spec is a string from which any process can make a store: a URL, or two of them joined."""

from urllib.parse import parse_qsl, urlencode
from uuid import uuid4

from chronicle_py.provider import SagaStore
from chronicle_py.provider.registry import open_store


def with_namespace(url, namespace=None):
    """The URL with that namespace, or with a new one."""
    option = urlencode({"namespace": uuid4().hex if namespace is None else namespace})
    return f"{url}{'&' if '?' in url else '?'}{option}"


def split_spec(repository_url, log_url):
    return "split:" + urlencode({"repository": repository_url, "log": log_url})


def make_store(spec):
    scheme, _, rest = spec.partition(":")
    if scheme != "split":
        return open_store(spec)
    urls = dict(parse_qsl(rest))
    return SagaStore(open_store(urls["repository"]).repository, open_store(urls["log"]).log)
