"""Throwaway databases on the server that SAYONCE_TEST_POSTGRES names. `.ci/postgres` starts one."""

import os
from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest
from sqlalchemy import make_url

SERVER = os.environ.get("SAYONCE_TEST_POSTGRES")


def require_server():
    if not SERVER:
        give_up = pytest.fail if os.environ.get("CI_REQUIRE_POSTGRES") else pytest.skip
        give_up("Set SAYONCE_TEST_POSTGRES to the URL of a PostgreSQL server.")


@contextmanager
def new_database(like=None):
    """Yields its URL."""
    require_server()
    name, template = f"test_{uuid4().hex}", make_url(like).database if like else "template0"
    with psycopg.connect(SERVER, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield make_url(SERVER).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
