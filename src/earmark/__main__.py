from earmark.cli import run

run()
