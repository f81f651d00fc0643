"""Maps a PDF page's own coordinates to those of the page turned so that its text is upright."""

from ascharted.core.source import Box

Rect = tuple[float, float, float, float]
"""Left, bottom, right and top, as PDF gives them."""


class Frame:
    def __init__(self, bounds: Rect, turns: int) -> None:
        """`turns` is the quarter turns clockwise that bring the text upright."""
        self.left, self.bottom, self.right, self.top = bounds
        self.turns = turns % 4
        width, height = self.right - self.left, self.top - self.bottom
        self.width, self.height = (height, width) if turns % 2 else (width, height)

    def place(self, left: float, bottom: float, right: float, top: float) -> Box:
        """Left, top, right and bottom, in points from the upright page's top left corner."""
        if self.turns == 0:
            return left - self.left, self.top - top, right - self.left, self.top - bottom
        if self.turns == 1:
            return bottom - self.bottom, left - self.left, top - self.bottom, right - self.left
        if self.turns == 2:
            return self.right - right, bottom - self.bottom, self.right - left, top - self.bottom
        return self.top - top, self.right - right, self.top - bottom, self.right - left

    def fractions(self, left: float, top: float, right: float, bottom: float) -> Box:
        return left / self.width, top / self.height, right / self.width, bottom / self.height
