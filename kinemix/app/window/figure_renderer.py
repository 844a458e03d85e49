"""The solid figure, drawn with OpenGL into a picture no larger than itself.

An OpenGL widget would make Qt compose the whole window through OpenGL on every frame, which
without a graphics card costs more than tracking does.
"""

import numpy as np
from PyQt5.QtCore import QPointF, QSize
from PyQt5.QtGui import (
    QImage,
    QOffscreenSurface,
    QOpenGLBuffer,
    QOpenGLContext,
    QOpenGLFramebufferObject,
    QOpenGLFramebufferObjectFormat,
    QOpenGLShader,
    QOpenGLShaderProgram,
    QOpenGLVersionProfile,
    QPainter,
)

from kinemix.app.studio.moment import Figure
from kinemix.core.body.mannequin import Mannequin
from kinemix.core.errors import KinemixError
from kinemix.core.formats.figure import NEAR, Lens

MISSING = (
    "The solid figure needs OpenGL 2.0, which this display lacks. Install the graphics driver "
    "(libgl1-mesa-dri on Debian and Ubuntu). Tracking and export work without it."
)
_STEP = 64  # sizes are rounded up to this, so that one framebuffer serves many frames
# Positions and normals are in the lens's frame: right, down, away.
_VERTEX_SHADER = f"""
attribute vec3 position, normal, paint;
uniform vec4 frame;
varying vec3 lit;
void main() {{
    float key = max(dot(normal, vec3(-0.42, -0.62, -0.66)), 0.0);
    float rim = pow(1.0 - abs(normal.z), 3.0) * max(normal.x, 0.0);
    lit = paint * (0.42 - 0.10 * normal.y + 0.56 * key) + 0.10 * pow(key, 12.0) + 0.22 * rim;
    gl_Position = vec4(position.xy * frame.xy + position.z * frame.zw,
                       position.z - {2 * NEAR}, position.z);
}}"""
_FRAGMENT_SHADER = "varying vec3 lit; void main() { gl_FragColor = vec4(lit, 1.0); }"


class FigureRenderer:
    """Raises `KinemixError` where there is no OpenGL."""

    def __init__(self) -> None:
        self._context, self._surface = QOpenGLContext(), QOffscreenSurface()
        self._surface.create()
        profile = QOpenGLVersionProfile()
        profile.setVersion(2, 0)
        current = self._context.create() and self._context.makeCurrent(self._surface)
        gl = self._context.versionFunctions(profile) if current else None
        if gl is None or not gl.initializeOpenGLFunctions():
            raise KinemixError(MISSING)
        self._gl, self._program = gl, QOpenGLShaderProgram(self._context)
        self._program.addShaderFromSourceCode(QOpenGLShader.Vertex, _VERTEX_SHADER)
        self._program.addShaderFromSourceCode(QOpenGLShader.Fragment, _FRAGMENT_SHADER)
        if not self._program.bind():
            raise KinemixError(MISSING)
        self._mesh, self._offsets = Mannequin.of(), np.zeros(1)
        self._vertices, self._faces = QOpenGLBuffer(), QOpenGLBuffer(QOpenGLBuffer.IndexBuffer)
        for buffer in (self._vertices, self._faces):
            buffer.create()
            buffer.bind()
        faces = self._mesh.faces.astype(np.uint16)
        self._faces.allocate(faces, faces.nbytes)
        for index, name in enumerate(("position", "normal", "paint")):
            self._program.enableAttributeArray(name)
            self._program.setAttributeBuffer(name, gl.GL_FLOAT, 12 * index, 3, 36)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_CULL_FACE)
        self._target: QOpenGLFramebufferObject | None = None
        # Drivers compile at the first draw, which would otherwise stall the first pose.
        lens = Lens(np.array([0, 1, 3]), np.diag([1, -1, -1]), _STEP, np.full(2, _STEP / 2))
        self._render(self._mesh.vertices, self._mesh.normals, lens, np.zeros(2), np.full(2, _STEP))

    def draw(self, painter: QPainter, figure: Figure, lens: Lens) -> None:
        if np.abs(figure.skeleton.offsets - self._offsets).max() > 0.004:
            self._mesh, self._offsets = (
                Mannequin.of(figure.skeleton),
                figure.skeleton.offsets.copy(),
            )
        vertices, normals = self._mesh.pose(figure.poses.joints, figure.poses.rotations)
        pixels, window = lens.project(vertices)[0], painter.window()
        start = np.maximum(np.floor(pixels.min(0)) - 1, 0)
        size = np.minimum(pixels.max(0) + 1, [window.width(), window.height()]) - start
        if (size > 0).all():
            # In software, drawing large and shrinking smooths edges for less than multisampling.
            ratio = max(painter.device().devicePixelRatioF(), 2)
            lens = Lens(lens.eye, lens.axes, lens.focal * ratio, lens.centre * ratio)
            image = self._render(vertices, normals, lens, start * ratio, size * ratio)
            image.setDevicePixelRatio(ratio)
            painter.setRenderHint(QPainter.SmoothPixmapTransform)
            painter.drawImage(QPointF(*start), image)

    def _render(
        self,
        vertices: np.ndarray,
        normals: np.ndarray,
        lens: Lens,
        start: np.ndarray,
        size: np.ndarray,
    ) -> QImage:
        """The pixels from `start`, at least `size` of them, transparent around the figure."""
        gl, size = self._gl, np.ceil(size / _STEP).astype(int) * _STEP
        self._context.makeCurrent(self._surface)
        if self._target is None or self._target.size() != QSize(*size):
            layout = QOpenGLFramebufferObjectFormat()
            layout.setAttachment(QOpenGLFramebufferObject.CombinedDepthStencil)
            self._target = QOpenGLFramebufferObject(QSize(*size), layout)
        self._target.bind()
        parts = [(vertices - lens.eye) @ lens.axes, normals @ lens.axes, self._mesh.colours]
        data = np.hstack(parts, dtype=np.float32)
        self._vertices.allocate(data, data.nbytes)
        scale, shift = 2 * lens.focal / size, 2 * (lens.centre - start) / size - 1
        self._program.setUniformValue("frame", scale[0], -scale[1], shift[0], -shift[1])
        gl.glFrontFace(gl.GL_CCW if np.linalg.det(lens.axes) > 0 else gl.GL_CW)
        gl.glViewport(0, 0, *size.tolist())
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        gl.glDrawElements(gl.GL_TRIANGLES, self._mesh.faces.size, gl.GL_UNSIGNED_SHORT, None)
        return self._target.toImage()
