from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand


@subcommand
def run(
    folder: Annotated[Path, typer.Argument(help="A workspace, or a copied release or model.")] = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(help="Any address but this machine's own needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="DIALOOM_TOKEN", help="A secret that every client must send.")
    ] = None,
) -> None:
    """Serve the bots and the annotators over HTTP, with a page to chat, review, measure and browse.

    Example: dialoom serve --port 8080
    """
    from contextlib import suppress

    from pipeline.execution.console import say
    from pipeline.server.app import create_app, listen, load_first_model, server_for

    app = create_app(folder, token)
    with listen(host, port, token) as listener, suppress(KeyboardInterrupt):
        load_first_model(app)
        address = f"[{host}]" if ":" in host else host
        say(f"Open http://{address}:{listener.getsockname()[1]} in a browser. Ctrl-C stops the server.")
        server_for(app).run([listener])
