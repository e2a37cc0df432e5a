"""The steps from an empty namespace to today's format. Add one for each new format, and never change one."""

from chronicle_redis.scripts import Script

STEPS = [
    "format.shards = tonumber(ARGV[1])",
    "-- Format 2 differs only inside the bodies, which the engine upgrades as it reads them.",
]
"""Lua, which may change `format`. A store's format is the number of these that it has been through."""


def migration() -> Script:
    """KEYS: the format. ARGV: how many shards a new store gets. Answers with the format.

    Being one script, it runs whole and alone. PERSIST changes nothing, but as a first write it lets the
    rest through on a full server, which has to be migrated before it can be purged.
    """
    steps = "\n".join(f"if format.version <= {found} then\n{step}\nend" for found, step in enumerate(STEPS))
    return Script(f"""
        local format = cjson.decode(redis.call('GET', KEYS[1]) or '{{"version": 0}}')
        if format.version < {len(STEPS)} then
          redis.pcall('PERSIST', KEYS[1])
          {steps}
          format.version = {len(STEPS)}
          redis.call('SET', KEYS[1], cjson.encode(format))
        end
        return cjson.encode(format)
    """)
