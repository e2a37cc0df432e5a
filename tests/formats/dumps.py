"""Whole stores as text, schema included. The drivers make and restore them, with no help from Chronicle."""

import json
import os
import re
import subprocess
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import apsw
import asyncpg
import redis
from pymongo import MongoClient

from tests.servers import find_program, split_spec, with_namespace
from tests.servers.postgres import HOW_TO_GET_IT


class Sqlite:
    def __init__(self, folder, name="sqlite"):
        self.name = f"{name}.sql"
        self.path = folder / f"{name}.db"
        self.spec = f"sqlite:///{self.path}"

    def dump(self, folder):
        with closing(apsw.Connection(str(self.path))) as db:
            lines = ["PRAGMA journal_mode = WAL", "BEGIN"]
            for kind, name, sql in db.execute("SELECT type, name, sql FROM sqlite_schema").fetchall():
                lines.append(sql)
                for row in db.execute(f"SELECT * FROM {name}") if kind == "table" else ():
                    lines.append(f"INSERT INTO {name} VALUES ({', '.join(map(_sql_literal, row))})")
        (folder / self.name).write_text(";\n".join([*lines, "COMMIT;\n"]))

    async def restore(self, folder):
        with closing(apsw.Connection(str(self.path))) as db:
            db.execute((folder / self.name).read_text()).fetchall()


def _sql_literal(value):
    if isinstance(value, bytes):
        return f"CAST({apsw.format_sql_value(value.decode())} AS BLOB)"
    return apsw.format_sql_value(value)


class Split:
    def __init__(self, folder):
        self.halves = Sqlite(folder, "split-states"), Sqlite(folder, "split-log")
        self.spec = split_spec(*(half.spec for half in self.halves))

    def dump(self, folder):
        for half in self.halves:
            half.dump(folder)

    async def restore(self, folder):
        for half in self.halves:
            await half.restore(folder)


class Postgres:
    def __init__(self, server):
        self.spec = server.new_database()

    def dump(self, folder):
        command = [find_program("pg_dump", HOW_TO_GET_IT), "--inserts", "--no-owner", self.spec]
        readable = os.environ | {"PGOPTIONS": "-c bytea_output=escape"}
        text = subprocess.check_output(command, env=readable, text=True)
        # What is left is the same for every version of the server.
        (folder / "postgres.sql").write_text(re.sub(r"(?m)^(--.*|SET .*|\\.*|)\n", "", text))

    async def restore(self, folder):
        connection = await asyncpg.connect(self.spec)
        try:
            await connection.execute((folder / "postgres.sql").read_text())
        finally:
            await connection.close()


class Namespaced:
    def __init__(self, server):
        self.url = server.url
        self.spec = with_namespace(server.url)
        [self.namespace] = parse_qs(urlsplit(self.spec).query)["namespace"]


class Redis(Namespaced):
    """A line is a command, whose key lacks the namespace's prefix. Bytes are written as Latin-1."""

    def dump(self, folder):
        prefix = f"chronicle:{self.namespace}:"
        with redis.Redis.from_url(self.url, decode_responses=True, encoding="latin-1") as client:
            commands = [
                [command, key.removeprefix(prefix), *arguments]
                for key in sorted(client.keys(prefix + "*"))
                for command, *arguments in _commands_that_make(client, key)
            ]
        _write_lines(folder / "redis.jsonl", commands)

    async def restore(self, folder):
        with redis.Redis.from_url(self.url) as client, client.pipeline() as pipeline:
            for command, key, *arguments in _read_lines(folder / "redis.jsonl"):
                values = [str(each).encode("latin-1") for each in arguments]
                pipeline.execute_command(command, f"chronicle:{self.namespace}:{key}", *values)
            pipeline.execute()


def _commands_that_make(client, key):
    match client.type(key):
        case "string":
            return [("SET", client.get(key))]
        case "hash":
            return [("HSET", *field) for field in sorted(client.hgetall(key).items())]
        case "set":
            return [("SADD", member) for member in sorted(client.smembers(key))]
    return [("ZADD", int(score), member) for member, score in client.zrange(key, 0, -1, withscores=True)]


class Mongo(Namespaced):
    """A line is a collection, and one of its indexes or documents. A body is bytes, written as text."""

    def dump(self, folder):
        lines = []
        with MongoClient(self.url) as client:
            for kind, collection in self._collections(client).items():
                lines += [[kind, "index", index] for index in collection.list_indexes()]
                lines += [[kind, "document", _with_body(each, bytes.decode)] for each in collection.find()]
        _write_lines(folder / "mongo.jsonl", lines)

    async def restore(self, folder):
        lines = _read_lines(folder / "mongo.jsonl")
        with MongoClient(self.url) as client:
            for kind, collection in self._collections(client).items():
                indexes = [each for *place, each in lines if place == [kind, "index"]]
                documents = [each for *place, each in lines if place == [kind, "document"]]
                collection.database.command("createIndexes", collection.name, indexes=indexes)
                collection.insert_many(_with_body(each, str.encode) for each in documents)

    def _collections(self, client):
        database = client.get_default_database()
        return {kind: database[f"chronicle.{self.namespace}.{kind}"] for kind in ("format", "states", "log")}


def _with_body(document, convert):
    return document | {"body": convert(document["body"])} if "body" in document else document


def _write_lines(path, values):
    path.write_text("".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values))


def _read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


IN_FILES = {"sqlite": Sqlite, "split": Split}
ON_SERVERS = {"postgres": Postgres, "redis": Redis, "mongo": Mongo}
