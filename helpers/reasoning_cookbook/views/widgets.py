"""Widgets over pure functions. Each also has a still form, which is what shows without a kernel."""

from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.core.formatters import DisplayFormatter

from reasoning_cookbook.views.canvas import Picture
from reasoning_cookbook.views.markup import Html

WHOLE_LABEL = {"description_width": "initial"}


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """Controls above a view. JupyterLab shows the widget if it can, and `refresh` saves only the still."""

    def __init__(self, *rows: list[Any]) -> None:
        self.view = ipywidgets.HTML()
        controls = [ipywidgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows]
        super().__init__([*controls, self.view])

    def show(self, still: Picture | Html) -> None:
        self._still = still
        markup = still.as_img() if isinstance(still, Picture) else still.markup
        self.view.value = f'<div style="line-height:1.4">{markup}</div>'  # A widget's own is meant for one line.

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        forms, settings = DisplayFormatter().format(self._still)
        return super()._repr_mimebundle_(**options) | forms, settings


class Sliders(Panel):
    """Redraws `draw(**values)` when a slider moves. Each range is (first value, lowest, highest, step)."""

    def __init__(self, draw: Callable[..., Picture], **ranges: tuple[float, float, float, float]) -> None:
        self._draw = draw
        self.sliders = {
            name: (ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider)(
                value=value, min=low, max=high, step=step, description=name, continuous_update=False, style=WHOLE_LABEL
            )
            for name, (value, low, high, step) in ranges.items()
        }
        super().__init__(list(self.sliders.values()))
        for slider in self.sliders.values():
            slider.observe(self._redraw, names="value")
        self._redraw()

    def _redraw(self, change: object = None) -> None:
        self.show(self._draw(**{name: slider.value for name, slider in self.sliders.items()}))
