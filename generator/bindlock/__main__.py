from bindlock.cli import run

run()
