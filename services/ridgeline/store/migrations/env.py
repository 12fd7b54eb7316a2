"""Run by Alembic, inside the locked transaction that `Database` hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
