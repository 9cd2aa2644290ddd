"""What commit a89f0d9 released, as fixtures that its own code wrote. They are never written again."""

from pathlib import Path

FIXTURES = Path(__file__).parent
