"""A private Prefect server on an inherited socket."""

import asyncio
import gc
import os
import socket
import sys
from typing import Any


async def _make_tables() -> None:
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    engine = await database.engine()
    async with engine.begin() as connection:
        # Not `create_all`, since Prefect declares one index twice.
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                if index.unique:
                    await connection.execute(CreateIndex(index))
    await engine.dispose()


def _passing() -> Any:
    """Nobody looks at this one, so it needs no services, and no history of migrations either."""
    os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = "false"
    from prefect.server.api.server import create_app

    asyncio.run(_make_tables())
    return create_app(ephemeral=True, webserver_only=True, final=True)


def _lasting() -> Any:
    from prefect.server.api.server import create_app

    from caltrop_flows import pages

    app = create_app(final=True)
    app.routes.insert(0, pages.route(os.environ["PREFECT_SERVER_API_AUTH_STRING"]))
    return app


if __name__ == "__main__":
    # Imports make many objects, and no garbage.
    gc.disable()
    import uvicorn

    config = uvicorn.Config(
        _passing() if sys.argv[2] == "passing" else _lasting(), log_level="error", lifespan="on"
    )
    gc.freeze()
    gc.enable()
    uvicorn.Server(config).run(sockets=[socket.socket(fileno=int(sys.argv[1]))])
