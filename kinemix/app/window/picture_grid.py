"""The pictures of all the views of a take, in step."""

import math

from PyQt5.QtWidgets import QGridLayout, QWidget

from kinemix.app.studio.moment import Moment
from kinemix.app.studio.studio import Studio
from kinemix.app.window.picture_view import PictureView
from kinemix.toolkit import MAX_VIEWS


class PictureGrid(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._grid, self._columns = QGridLayout(self), 0
        self.views = [PictureView(studio, view) for view in range(MAX_VIEWS)]
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)
        self._arrange(1)
        self.setMinimumSize(260, 140)

    def show_moments(self, first: Moment | None, further: dict[int, Moment]) -> None:
        moments = {0: first} | further
        for number, view in enumerate(self.views):
            view.setVisible(number in moments)
            view.show_moment(moments.get(number))
        if first and further:
            count, aspect = len(moments), first.camera.width / first.camera.height
            # Upright videos are largest in a row, and wide ones in a block.
            heights = [
                min(self.width() / columns / aspect, self.height() / math.ceil(count / columns))
                for columns in range(1, count + 1)
            ]
            self._arrange(1 + heights.index(max(heights)))

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for number, view in enumerate(self.views):
                self._grid.addWidget(view, *divmod(number, columns))
