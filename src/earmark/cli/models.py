"""models: which engines and networks are at hand, and fetching the default network."""

import typer

from earmark.cli import options
from earmark.cli.output import print_json, print_table, say

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(context: typer.Context, json: options.Json = False, model: options.Model = None) -> None:
    """List the engines and the speaker network, or fetch the network.

    Examples:
      earmark models
      earmark models fetch
    """
    if context.invoked_subcommand is None:
        list_models(json, model)
    else:
        context.default_map = {context.invoked_subcommand: context.params}


@app.command("list")
def list_models(json: options.Json = False, model: options.Model = None) -> None:
    """List the engines and the speaker network. This never goes online."""
    from earmark.engines import registry
    from earmark.network import hub

    default = hub.DEFAULT
    if named := hub.named_model(model):
        state, path = "your file" if named.is_file() else "not found", named
    elif default.is_fetched:
        state, path = "fetched", default.path
    else:
        failure = hub.recent_failure(default)
        state, path = f"not fetched: {failure}" if failure else "fetched on first use", None
    source = str(path) if path else f"{default.repository} ({default.size_bytes / 1e6:.0f} MB, {default.licence})"
    rows = [("neural", state, source)]
    rows += [(name, "built in", "") for name in registry.NAMES if name not in ("auto", "neural")]
    if json:
        for engine, status, network in rows:
            print_json({"engine": engine, "status": status, "model": network or None})
    else:
        print_table(["Engine", "Status", "Model"], rows)


@app.command()
def fetch() -> None:
    """Download the default speaker network now, and check it against its pinned SHA-256."""
    from earmark.network import hub

    say(hub.fetch(hub.DEFAULT))
