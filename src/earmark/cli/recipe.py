"""recipe: rerun a paper's experiments."""

import typer

app = typer.Typer(no_args_is_help=True)


@app.callback()
def recipe() -> None:
    """Rerun the experiments of one of the two papers, on a corpus of your own."""
