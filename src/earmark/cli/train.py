"""train: rebuild the parameter files that ship in the package."""

import typer

app = typer.Typer(no_args_is_help=True)


@app.callback()
def train() -> None:
    """Rebuild the parameters that ship with earmark, from a corpus of your own."""
