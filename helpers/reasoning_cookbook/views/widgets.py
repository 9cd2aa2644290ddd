"""Sliders over a pure function. Without a kernel a widget is blank, so notebooks show the same function statically."""

from collections.abc import Callable

import ipywidgets

from reasoning_cookbook.views.canvas import Picture


class Sliders(ipywidgets.VBox):  # type: ignore[misc]
    """Redraws `draw(**values)` when a slider moves. Each range is (first value, lowest, highest, step)."""

    def __init__(self, draw: Callable[..., Picture], **ranges: tuple[float, float, float, float]) -> None:
        self.sliders = {
            name: (ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider)(
                value=value, min=low, max=high, step=step, description=name, continuous_update=False
            )
            for name, (value, low, high, step) in ranges.items()
        }
        self.view = ipywidgets.HTML()

        def redraw(change: object = None) -> None:
            self.view.value = draw(**{name: slider.value for name, slider in self.sliders.items()}).as_img()

        for slider in self.sliders.values():
            slider.observe(redraw, names="value")
        redraw()
        super().__init__([ipywidgets.HBox(list(self.sliders.values())), self.view])

    def __repr__(self) -> str:
        return f"Sliders for {', '.join(self.sliders)}. Run this cell to use them."
