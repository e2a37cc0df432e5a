"""Refuses a server that is unfit to keep sagas, or does not show that it is fit."""

from typing import Any

from redis.asyncio import Redis, RedisCluster
from redis.exceptions import ResponseError

from chronicle_py.provider import StoreError

OLDEST_MAJOR_VERSION = 7
_OPT_OUT = (
    "To accept the risk instead, add ?allow_volatile=true to the URL, "
    "or use RedisStore(client, allow_volatile=True)."
)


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
        config = await _ask(client, "CONFIG GET", "*append*", "maxmemory-policy", **route)
        _vet_durability(server, _settings_in(info) | config)


def _vet_durability(server: str, settings: dict[str, Any]) -> None:
    if risks := _risks(settings):
        raise StoreError(
            f"{server} can lose sagas: {'; '.join(risks)}. Set {', '.join(risks.values())} in the "
            f"server's configuration. {_OPT_OUT}"
        )
    if hidden := [name for name in ("appendonly", "maxmemory-policy") if name not in settings]:
        raise StoreError(
            f"{server} may lose sagas: it does not show its {' or '.join(hidden)} setting. "
            f"Let the user run INFO and CONFIG GET. {_OPT_OUT}"
        )


async def _ask(client: Redis | RedisCluster, *command: str, **route: Any) -> dict[str, Any]:
    """The server's answer, or nothing if it forbids the question, as hosted servers do."""
    try:
        return dict(await client.execute_command(*command, **route))
    except ResponseError:
        return {}


def _settings_in(info: dict[str, Any]) -> dict[str, Any]:
    """What INFO shows of the configuration, in CONFIG's words."""
    settings = {}
    if "aof_enabled" in info:
        settings["appendonly"] = "yes" if info["aof_enabled"] else "no"
    if "maxmemory_policy" in info:
        settings["maxmemory-policy"] = info["maxmemory_policy"]
    return settings


def _risks(settings: dict[str, Any]) -> dict[str, str]:
    """Each way to lose a saga that the server shows, with the setting that ends it."""
    risks = {}
    if settings.get("appendonly") == "no":
        risks["it has no append-only file"] = "'appendonly yes'"
    if (fsync := settings.get("appendfsync", "always")) != "always":
        risks[f"appendfsync is {fsync}"] = "'appendfsync always'"
    if settings.get("no-appendfsync-on-rewrite") == "yes":
        risks["it does not sync while it rewrites its file"] = "'no-appendfsync-on-rewrite no'"
    if (policy := settings.get("maxmemory-policy", "")).startswith("allkeys-"):
        risks[f"its policy {policy} evicts any key"] = "'maxmemory-policy noeviction'"
    return risks
