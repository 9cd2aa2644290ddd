"""Draws the README's picture from the shipped captures. `make refresh` runs it."""

from pathlib import Path

from reasoning_cookbook.experiments.scoreboard import scoreboard
from reasoning_cookbook.views.frontier import scoreboard_chart

families = scoreboard()
image, _ = scoreboard_chart({name: families[name] for name in ("Arithmetic chains", "Colony questions")})._repr_png_()
Path(__file__).with_name("scoreboard.png").write_bytes(image)
