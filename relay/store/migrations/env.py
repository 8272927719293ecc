"""Runs the steps on the caller's connection, so that they commit together with the new version number."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
