"""Serve the shop on this machine."""

import argparse

import uvicorn

from examples.shop.web import create_app

parser = argparse.ArgumentParser(prog="python -m examples.shop", description=__doc__)
parser.add_argument("postgres_url", nargs="?", help="without one, it uses SQLite files in this folder")
parser.add_argument("--port", type=int, default=8000)
arguments = parser.parse_args()
uvicorn.run(create_app(arguments.postgres_url), port=arguments.port)
