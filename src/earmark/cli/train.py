"""train: rebuild the parameter files that ship in the package."""

import typer

from earmark.cli.calibrate import train_calibration
from earmark.cli.train_mixtures import train_gmm, train_subband
from earmark.cli.train_networks import train_neural, train_restorer
from earmark.cli.train_svm import train_svm

app = typer.Typer(no_args_is_help=True)
app.command("calibration")(train_calibration)
app.command("gmm")(train_gmm)
app.command("neural")(train_neural)
app.command("restorer")(train_restorer)
app.command("subband")(train_subband)
app.command("svm")(train_svm)


@app.callback()
def train() -> None:
    """Rebuild the parameters that ship with earmark, from a corpus of your own."""
