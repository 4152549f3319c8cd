"""models: which engines and networks are at hand, and fetching the models."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from earmark.cli import options
from earmark.cli.failures import ERROR
from earmark.cli.output import notice, print_json, print_table, say

if TYPE_CHECKING:
    from earmark.network.hub import HubModel

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(
    context: typer.Context, json: options.Json = False, model: options.Model = None, db: options.Db = None
) -> None:
    """List the engines, the speaker network and the calibration that each uses, or fetch the models.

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

    default = hub.SPEAKER_NETWORK
    if path := hub.named_model(model):
        rows = [("neural", "your file" if path.is_file() else "not found", str(path))]
    else:
        rows, path = [("neural", *_status(default))], default.path if default.is_fetched else None
    rows += [(name, "built in", "") for name in registry.NAMES if name not in ("auto", "neural")]
    calibrations = _calibrations(db, path if path and path.is_file() else None)
    status, source = _status(hub.SEGMENTER)
    if json:
        for engine, state, network in rows:
            row = {"engine": engine, "status": state, "model": network or None, "calibration": calibrations.get(engine)}
            print_json(row | {"segmenter": status})
    else:
        print_table(["Engine", "Status", "Model", "Calibration"], [(*row, calibrations.get(row[0])) for row in rows])
        say(f"Segmenter, for timelines: {status}; {source}")


def _status(model: HubModel) -> tuple[str, str]:
    """And where the model is."""
    from earmark.network import hub

    if model.is_fetched:
        return "fetched", str(model.path)
    failure = hub.recent_failure(model)
    status = f"not fetched: {failure}" if failure else "fetched on first use"
    return status, f"{model.repository} ({model.size_bytes / 1e6:.0f} MB, {model.licence})"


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
        for name in own & set(found) | ({"neural"} if network not in (None, hub.SPEAKER_NETWORK.path) else set()):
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
    """Download the default speaker network and the segmenter now, and check each against its pinned SHA-256."""
    from earmark.network import hub

    failed = False
    for model in hub.MODELS:
        try:
            say(hub.fetch(model))
        except hub.ModelUnavailableError as error:
            notice(f"error: {error}")
            failed = True
    if failed:
        raise typer.Exit(ERROR)
