"""Run and grade, sweeps and statistics."""
