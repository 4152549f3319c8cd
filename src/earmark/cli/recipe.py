"""recipe: rerun a paper's experiments."""

import typer

from earmark.cli.recipe_subband import recipe_subband
from earmark.cli.recipe_subspace import subspace

app = typer.Typer(no_args_is_help=True)
app.command("subband")(recipe_subband)
app.command()(subspace)


@app.callback()
def recipe() -> None:
    """Rerun the experiments of one of the two papers, on a corpus of your own."""
