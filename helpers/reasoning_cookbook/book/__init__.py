"""All that serves the notebooks alone. The engine imports none of it."""

from reasoning_cookbook.book.conduct import conduct
from reasoning_cookbook.book.overview import paradigm_row, paradigm_table
from reasoning_cookbook.book.published import beside_published, published_table

__all__ = ["beside_published", "conduct", "paradigm_row", "paradigm_table", "published_table"]
