"""A comparison as a table."""

import math

from reasoning_cookbook.core import as_html
from reasoning_cookbook.evaluation.comparison import Comparison
from reasoning_cookbook.views.markup import table


@as_html.register
def _scoreboard(comparison: Comparison) -> str:
    rows = []
    for row in comparison.table.itertuples():
        accuracy = f"{row.accuracy:.0%} ({row.low:.0%} to {row.high:.0%})" if row.graded else "not graded"
        price = {} if math.isnan(row.cost_usd) else {"dollars a run": f"{row.cost_usd / row.runs:.5f}"}
        outcomes = comparison.outcomes(row.Index).most_common()
        rows.append(
            {
                "arm": row.Index,
                "right": f"{row.correct} of {row.graded}",
                "accuracy (95% interval)": accuracy,
                "calls a run": f"{row.calls / row.runs:.1f}",
                "tokens in": f"{row.input_tokens / row.runs:,.0f}",
                "tokens out": f"{row.output_tokens / row.runs:,.0f}",
                **price,
                "outcomes": ", ".join(f"{count} {outcome}" for outcome, count in outcomes),
            }
        )
    return table(rows, f"{comparison.source}; tokens are means a run").markup
