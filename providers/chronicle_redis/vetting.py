"""Refuses a server that is seen to be unfit to keep sagas."""

from typing import Any

from redis.asyncio import Redis, RedisCluster
from redis.exceptions import ResponseError

from chronicle_py.provider import StoreError

OLDEST_MAJOR_VERSION = 7


async def vet_servers(client: Redis | RedisCluster, store: str, *, allow_volatile: bool) -> None:
    """Check the server, or each primary of a cluster."""
    routes: dict[str, dict[str, Any]] = {store: {}}
    if isinstance(client, RedisCluster):
        await client.initialize()
        routes = {f"{store} (node {node.name})": {"target_nodes": node} for node in client.get_primaries()}
    for server, route in routes.items():
        info = await _ask(client, "INFO", **route)
        version = str(info.get("redis_version", OLDEST_MAJOR_VERSION))
        if int(version.partition(".")[0]) < OLDEST_MAJOR_VERSION:
            raise StoreError(f"{server} runs Redis {version}. Chronicle needs 7.0 or later.")
        if info.get("redis_mode", info.get("server_mode")) == "cluster" and not route:
            raise StoreError(
                f"{server} is a node of a cluster. Use a redis+cluster:// URL or a RedisCluster client."
            )
        if allow_volatile:
            continue
        config = await _ask(client, "CONFIG GET", "*appendfsync*", **route)
        if risks := _risks(info, config):
            raise StoreError(
                f"{server} can lose sagas: {'; '.join(risks)}. Set {', '.join(risks.values())} in the "
                "server's configuration. To accept the risk instead, add ?allow_volatile=true to the "
                "URL, or use RedisStore(client, allow_volatile=True)."
            )
        if not info and not config and type(client).__module__.startswith("fakeredis"):
            raise StoreError(f"{server} keeps nothing on disk. Use RedisStore(client, allow_volatile=True).")


async def _ask(client: Redis | RedisCluster, *command: str, **route: Any) -> dict[str, Any]:
    """The server's answer, or nothing if it forbids the question, as hosted servers do."""
    try:
        return dict(await client.execute_command(*command, **route))
    except ResponseError:
        return {}


def _risks(info: dict[str, Any], config: dict[str, Any]) -> dict[str, str]:
    """Each way to lose a saga that the server shows, with the setting that ends it."""
    risks = {}
    if info.get("aof_enabled") == 0:
        risks["it has no append-only file"] = "'appendonly yes'"
    if (fsync := config.get("appendfsync", "always")) != "always":
        risks[f"appendfsync is {fsync}"] = "'appendfsync always'"
    if config.get("no-appendfsync-on-rewrite") == "yes":
        risks["it does not sync while it rewrites its file"] = "'no-appendfsync-on-rewrite no'"
    if (policy := info.get("maxmemory_policy", "")).startswith("allkeys-"):
        risks[f"its policy {policy} evicts any key"] = "'maxmemory-policy noeviction'"
    return risks
