"""The command that serves the deployments."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from caltrop_cli.options import Json, RayAddress, Shared, StoreFolder
from caltrop_cli.terminal import print_json, say


def serve(
    port: Annotated[int, typer.Option(help="The UI's port on loopback.")] = 4200,
    study: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The study that the forms start with.")
    ] = None,
    families: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A list of students. With it, the re-run is scheduled."),
    ] = None,
    cron: Annotated[str, typer.Option(help="When the re-run starts, in UTC.")] = "0 3 * * *",
    ray_address: RayAddress = None,
    shared: Shared = None,
    store: StoreFolder = None,
    json: Json = False,
) -> None:
    """Serve the deployments. Starts a Prefect server, unless one is configured."""
    from caltrop_core.store import Store
    from caltrop_flows import serving
    from caltrop_flows.prefect_session import PASSWORD_FILE

    opened = Store(store)
    if shared:
        opened.share(shared)

    def announce(url: str) -> None:
        password = opened.folder / "prefect" / PASSWORD_FILE
        if json:
            print_json({"url": url, "password_file": password if password.exists() else None})
        else:
            say(f"The deployments are at {url}/deployments. Ctrl-C stops them.")
            if password.exists():
                say(f"The password of this store's own server is in {password}")
        sys.stdout.flush()

    serving.serve(
        store=opened,
        port=port,
        study=study,
        families=families,
        cron=cron,
        ray_address=ray_address,
        on_ready=announce,
    )
