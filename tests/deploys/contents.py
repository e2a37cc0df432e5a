"""All that a store holds, read and written through the providers' contract."""

from uuid import uuid4

import msgspec

from chronicle_py.provider import LogRange, Stream, Write


class Contents:
    """It hears of each record as it is written, since a store can't list them all."""

    def __init__(self, store):
        self.store = store
        self.keys = set()
        self.ever_written = []

    async def tap(self, operation, call):
        if operation in ("commit", "write", "append"):
            self.ever_written += call.args[0]
        if operation in ("commit", "write"):
            self.keys.update(write.record[:2] for write in call.args[0])
        return await call()

    async def records(self):
        return {each[:2]: each for each in await self.store.repository.read(sorted(self.keys)) if each}

    async def logs(self):
        streams = [
            Stream(*key, msgspec.json.decode(record.body.partition(b"\n")[0])["life"])
            for key, record in (await self.records()).items()
            if record.body.startswith(b'{"format":2')
        ]
        logs = await self.store.log.read([LogRange(stream, 1, 1000) for stream in streams]) if streams else []
        return dict(zip(streams, map(list, logs), strict=True))

    async def backup(self):
        return await self.records(), await self.logs()

    async def restore(self, backup, *, records=True, logs=True):
        if logs:
            if streams := [*{*await self.logs(), *backup[1]}]:
                await self.store.log.delete(streams)
            if entries := [entry for log in backup[1].values() for entry in log]:
                await self.store.log.append(entries)
        if records:
            await self.store.repository.delete([*(await self.records()).values()])
            for record in backup[0].values():
                assert all(await self.store.repository.write([Write(record, None)]))

    async def change_record(self, key, change):
        [stored] = await self.store.repository.read([key])
        changed = stored._replace(body=change(stored.body), version=uuid4().hex)
        assert changed.body != stored.body
        assert all(await self.store.repository.write([Write(changed, stored)]))

    async def change_log(self, saga_id, change):
        """`change` is given the bodies of the saga's entries, and returns them."""
        [(stream, log)] = [each for each in (await self.logs()).items() if each[0].saga_id == saga_id]
        bodies = change([entry.body for entry in log])
        assert bodies != [entry.body for entry in log]
        await self.store.log.delete([stream])
        await self.store.log.append(
            [each._replace(body=body) for each, body in zip(log, bodies, strict=True)]
        )
