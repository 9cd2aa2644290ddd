"""Widgets over pure functions. Each also has a still form, which is what shows without a kernel."""

from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.display import display

from reasoning_cookbook.views.canvas import Picture
from reasoning_cookbook.views.markup import Html, element

WHOLE_LABEL = {"description_width": "initial"}
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# A saved notebook keeps a widget's place but not the widget, and JupyterLab would show an error there. So a panel is
# three outputs: the still, this note and the widget. The note's style shows the widget if it is alive, else the rest.
_NOTE = """<div class="cookbook-note" style="opacity:0.7">A still picture. For its controls, Run All first.</div>
<style>
.jp-OutputArea-child:has(.cookbook-note) + .jp-OutputArea-child:not(:has(.cookbook-panel)),
.jp-OutputArea-child:has(.cookbook-note):has(+ * .cookbook-panel),
.jp-OutputArea-child:has(+ * + * .cookbook-panel) { display: none }
</style>"""


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """Controls above a view, and a still of that view for when there is no kernel."""

    def __init__(self, *rows: list[Any]) -> None:
        self.view = ipywidgets.HTML()
        controls = [ipywidgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows]
        super().__init__([*controls, self.view])
        self.add_class("cookbook-panel")

    def show(self, still: Picture | Html) -> None:
        self._still = still
        markup = still.as_img() if isinstance(still, Picture) else still.markup
        self.view.value = str(element("div", markup, style="line-height:1.4"))  # A widget's own is meant for one line.

    def _ipython_display_(self) -> None:
        display(self._still)
        display({"text/html": _NOTE}, raw=True)
        display({_WIDGET_VIEW: self._repr_mimebundle_()[_WIDGET_VIEW]}, raw=True)


class Sliders(Panel):
    """Redraws `draw(**values)` when a slider moves. Each range is (first value, lowest, highest, step)."""

    def __init__(self, draw: Callable[..., Picture | Html], **ranges: tuple[float, float, float, float]) -> None:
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
