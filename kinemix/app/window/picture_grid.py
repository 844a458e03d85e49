"""The pictures of all the views of a take, in step."""

from PyQt5.QtWidgets import QGridLayout, QWidget

from kinemix.app.studio.studio import Studio
from kinemix.app.window.picture_view import PictureView
from kinemix.toolkit import MAX_VIEWS


class PictureGrid(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, grid = studio, QGridLayout(self)
        self.views = [PictureView(studio, view) for view in range(MAX_VIEWS)]
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for number, view in enumerate(self.views):
            grid.addWidget(view, *divmod(number, 2))
            view.setVisible(not number)
        self.setMinimumSize(260, 140)

    def show_further(self) -> None:
        moments = self._studio.further_moments
        for number, view in enumerate(self.views[1:], 1):
            view.setVisible(number in moments)
            view.show_moment(moments.get(number))
