"""models: which engines and networks are at hand, and fetching the default network."""

from contextlib import closing
from pathlib import Path

import typer

from earmark.cli import options
from earmark.cli.output import notice, print_json, print_table, say

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(
    context: typer.Context, json: options.Json = False, model: options.Model = None, db: options.Db = None
) -> None:
    """List the engines, the speaker network and the calibration that each uses, or fetch the network.

    Examples:
      earmark models
      earmark models fetch
    """
    if context.invoked_subcommand is None:
        list_models(json, model, db)
    else:
        context.default_map = {context.invoked_subcommand: context.params}


@app.command("list")
def list_models(json: options.Json = False, model: options.Model = None, db: options.Db = None) -> None:
    """List the engines, the speaker network and the calibration that each uses. This never goes online."""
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
    calibrations = _calibrations(db, path if path and path.is_file() else None)
    if json:
        for engine, status, network in rows:
            print_json(
                {"engine": engine, "status": status, "model": network or None, "calibration": calibrations.get(engine)}
            )
    else:
        print_table(["Engine", "Status", "Model", "Calibration"], [(*row, calibrations.get(row[0])) for row in rows])


def _calibrations(db: Path | None, network: Path | None) -> dict[str, str]:
    """By engine. Only an engine that the store has a calibration for, and a network that the user names, are loaded."""
    from earmark.engines import registry
    from earmark.errors import ModelError
    from earmark.network import hub
    from earmark.store import Store
    from earmark.store.calibrations import OwnCalibration, outdated_notice, subject_of

    found = dict.fromkeys(registry.NAMES, "shipped")
    with closing(Store(db)) as store:
        own = {subject_of(key).partition("/")[0] for key in store.calibrations()} if db or store.exists() else set()
        for name in own & set(found) | ({"neural"} if network not in (None, hub.DEFAULT.path) else set()):
            if name == "neural" and network is None:
                del found[name]
                continue
            try:
                engine = registry.create(name, network)
            except ModelError as error:
                notice(error)
                del found[name]
                continue
            state = OwnCalibration(store, engine).state()
            found[name] = "own" if state == "current" else "shipped" if engine.calibration else "none"
            if state == "outdated":
                found[name] += "; your own is outdated"
                notice(outdated_notice(engine))
    return found


@app.command()
def fetch() -> None:
    """Download the default speaker network now, and check it against its pinned SHA-256."""
    from earmark.network import hub

    say(hub.fetch(hub.DEFAULT))
