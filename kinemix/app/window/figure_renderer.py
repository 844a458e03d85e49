"""The solid figures, drawn with OpenGL into a picture no larger than themselves.

An OpenGL widget would make Qt compose the whole window through OpenGL on every frame, which
without a graphics card costs more than tracking does.
"""

from collections.abc import Sequence

import numpy as np
from PyQt5.QtCore import QPointF, QSize
from PyQt5.QtGui import (
    QImage,
    QMatrix4x4,
    QOffscreenSurface,
    QOpenGLBuffer,
    QOpenGLContext,
    QOpenGLFramebufferObject,
    QOpenGLFramebufferObjectFormat,
    QOpenGLShader,
    QOpenGLShaderProgram,
    QOpenGLTexture,
    QOpenGLVersionProfile,
    QPainter,
)

from kinemix import KinemixError
from kinemix.app.studio.character import LoadedCharacter
from kinemix.toolkit import NEAR, Figure, Lens, Mannequin, Material

MISSING = (
    "The solid figure needs OpenGL 2.0, which this display lacks. Install the graphics driver "
    "(libgl1-mesa-dri on Debian and Ubuntu). Tracking and export work without it."
)
_STEP = 64  # sizes are rounded up to this, so that one framebuffer serves many frames
_DENSE = 20_000  # vertices, beyond which smoothing the edges would cost frames
_GAMMA = 1 / 2.2
_PLAIN = Material("", np.ones(4))
_TOON_SHADING = 0.45  # of the full lighting, on materials that have their shadows painted in
# `view` leads to the lens's frame: right, down, away.
_VERTEX_SHADER = f"""
attribute vec3 position, normal, paint;
attribute vec2 uv;
uniform mat4 view;
uniform vec4 frame;
uniform float shading;
varying vec4 lit;
varying vec2 texel;
void main() {{
    vec3 seen = (view * vec4(position, 1.0)).xyz, facing = (view * vec4(normal, 0.0)).xyz;
    float key = max(dot(facing, vec3(-0.42, -0.62, -0.66)), 0.0);
    float edge = 1.0 - abs(facing.z), glint = key * key * key * key;
    float shine = 0.10 * glint * glint * glint + 0.22 * edge * edge * edge * max(facing.x, 0.0);
    lit = vec4(paint * mix(1.0, 0.42 - 0.10 * facing.y + 0.56 * key, shading), shine * shading);
    texel = uv;
    gl_Position = vec4(seen.xy * frame.xy + seen.z * frame.zw, seen.z - {2 * NEAR}, seen.z);
}}"""
_FRAGMENT_SHADER = """
uniform sampler2D image;
uniform vec4 tint;
uniform float cutoff, opaque;
varying vec4 lit;
varying vec2 texel;
void main() {
    vec4 colour = tint;
#ifdef TEXTURED
    colour *= texture2D(image, texel);
#endif
#ifdef CUT
    if (colour.a < cutoff) discard;
#endif
    gl_FragColor = vec4(colour.rgb * lit.rgb + lit.a, 1.0) * max(colour.a, opaque);
}"""
_ATTRIBUTES = ("position", "normal", "paint", "uv")
_INVISIBLE = 0.02  # the opacity below which a translucent surface must not hide what is behind it


class _Mesh:
    """What stays the same from frame to frame, in the graphics driver's memory."""

    def __init__(
        self,
        source: object,
        colours: np.ndarray,
        uv: np.ndarray,
        batches: list[tuple[Material, np.ndarray]],
        textures: dict[bytes, np.ndarray],
    ) -> None:
        self.source = source
        self.surface = _filled(QOpenGLBuffer(), np.hstack([colours, uv], dtype=np.float32))
        self.batches = [
            (material, _filled(QOpenGLBuffer(QOpenGLBuffer.IndexBuffer), faces.astype(np.uint32)))
            for material, faces in batches
        ]
        self.textures = {image: _texture(pixels) for image, pixels in textures.items()}

    def destroy(self) -> None:
        for each in (self.surface, *dict(self.batches).values(), *self.textures.values()):
            each.destroy()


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
        self._gl = gl
        self._programs: dict[tuple[bool, bool], QOpenGLShaderProgram] = {}
        self._posed = [QOpenGLBuffer(), QOpenGLBuffer()]  # positions and normals
        self._mesh: _Mesh | None = None
        self._target: QOpenGLFramebufferObject | None = None
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        # Drivers compile at the first draw, which would otherwise stall the first pose.
        lens = Lens(np.array([0, 1, 3]), np.diag([1, -1, -1]), _STEP, np.full(2, _STEP / 2))
        mannequin = Mannequin.of()
        bodies = [(mannequin, mannequin.vertices, mannequin.normals)]
        self._render(bodies, lens, np.zeros(2), np.full(2, _STEP))

    def draw(
        self,
        painter: QPainter,
        figures: Sequence[Figure],
        lens: Lens,
        character: LoadedCharacter | None = None,
    ) -> None:
        bodies = [
            (character, *character.skin.pose(figure.motion(), figure.person))
            if character
            else figure.mesh()
            for figure in figures
        ]
        if not bodies or not len(bodies[0][1]):
            return
        seen = [_bounds(vertices, lens) for _, vertices, _ in bodies]
        window = painter.window()
        start = np.maximum(np.floor(np.min(seen, (0, 1))) - 1, 0)
        size = np.minimum(np.max(seen, (0, 1)) + 1, [window.width(), window.height()]) - start
        if (size > 0).all():
            # In software, drawing large and shrinking smooths edges for less than multisampling.
            dense = sum(len(vertices) for _, vertices, _ in bodies) > _DENSE
            ratio = max(painter.device().devicePixelRatioF(), 1 if dense else 2)
            lens = Lens(lens.eye, lens.axes, lens.focal * ratio, lens.centre * ratio)
            image = self._render(bodies, lens, start * ratio, size * ratio)
            image.setDevicePixelRatio(ratio)
            painter.setRenderHint(QPainter.SmoothPixmapTransform)
            painter.drawImage(QPointF(*start), image)

    def _render(
        self,
        bodies: Sequence[tuple[Mannequin | LoadedCharacter, np.ndarray, np.ndarray]],
        lens: Lens,
        start: np.ndarray,
        size: np.ndarray,
    ) -> QImage:
        """The pixels from `start`, at least `size` of them, transparent around the figures."""
        gl, size = self._gl, np.ceil(size / _STEP).astype(int) * _STEP
        self._context.makeCurrent(self._surface)
        if self._target is None or self._target.size() != QSize(*size):
            layout = QOpenGLFramebufferObjectFormat()
            layout.setAttachment(QOpenGLFramebufferObject.CombinedDepthStencil)
            self._target = QOpenGLFramebufferObject(QSize(*size), layout)
        self._target.bind()
        gl.glFrontFace(gl.GL_CCW if np.linalg.det(lens.axes) > 0 else gl.GL_CW)
        gl.glViewport(0, 0, *size.tolist())
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        view = QMatrix4x4(*np.c_[lens.axes.T, -lens.eye @ lens.axes].ravel().tolist(), 0, 0, 0, 1)
        scale, shift = 2 * lens.focal / size, 2 * (lens.centre - start) / size - 1
        for source, *posed in bodies:
            mesh = self._mesh_of(source)
            for buffer, values in zip(self._posed, posed, strict=True):
                _filled(buffer, np.ascontiguousarray(values, np.float32))
            for material, faces in mesh.batches:
                program = self._use(material, mesh)
                program.setUniformValue("view", view)
                program.setUniformValue("frame", scale[0], -scale[1], shift[0], -shift[1])
                faces.bind()
                gl.glDrawElements(gl.GL_TRIANGLES, faces.size() // 4, gl.GL_UNSIGNED_INT, None)
        return self._target.toImage()

    def _mesh_of(self, source: Mannequin | LoadedCharacter) -> _Mesh:
        if self._mesh and self._mesh.source is source:
            return self._mesh
        if self._mesh:
            self._mesh.destroy()
        if isinstance(source, Mannequin):
            uv, batches = source.vertices[:, :2], [(_PLAIN, source.faces)]
            self._mesh = _Mesh(source, source.colours, uv, batches, {})
        else:
            skin = source.skin
            colours = np.abs(skin.colours) ** _GAMMA
            self._mesh = _Mesh(source, colours, skin.uv, skin.batches, source.textures)
        return self._mesh

    def _use(self, material: Material, mesh: _Mesh) -> QOpenGLShaderProgram:
        gl, texture = self._gl, mesh.textures.get(material.image)
        cutoff = _INVISIBLE if material.blended else material.cutoff
        program = self._program(texture is not None, cutoff > 0)
        if texture is not None:
            texture.bind()
        (gl.glEnable if material.blended else gl.glDisable)(gl.GL_BLEND)
        (gl.glDisable if material.two_sided else gl.glEnable)(gl.GL_CULL_FACE)
        program.setUniformValue("tint", *(material.colour ** [_GAMMA, _GAMMA, _GAMMA, 1]).tolist())
        program.setUniformValue("cutoff", float(cutoff))
        program.setUniformValue("opaque", float(not material.blended))
        program.setUniformValue("shading", _TOON_SHADING if material.unlit else 1.0)
        layouts = [(0, 3, 12), (0, 3, 12), (0, 3, 20), (12, 2, 20)]  # offset, width and stride
        for index, buffer in enumerate([*self._posed, mesh.surface, mesh.surface]):
            buffer.bind()
            program.enableAttributeArray(index)
            program.setAttributeBuffer(index, gl.GL_FLOAT, *layouts[index])
        return program

    def _program(self, textured: bool, cut: bool) -> QOpenGLShaderProgram:
        """Bound. Software drivers pay for every texture and discard, even those not reached."""
        if (textured, cut) not in self._programs:
            program = self._programs[textured, cut] = QOpenGLShaderProgram(self._context)
            defines = "#define TEXTURED\n" * textured + "#define CUT\n" * cut
            program.addShaderFromSourceCode(QOpenGLShader.Vertex, _VERTEX_SHADER)
            program.addShaderFromSourceCode(QOpenGLShader.Fragment, defines + _FRAGMENT_SHADER)
            for index, name in enumerate(_ATTRIBUTES):
                program.bindAttributeLocation(name, index)
        if not self._programs[textured, cut].bind():
            raise KinemixError(MISSING)
        return self._programs[textured, cut]


def _bounds(vertices: np.ndarray, lens: Lens) -> np.ndarray:
    """The least and the greatest pixel [2, 2] of `vertices` [V, 3]."""
    seen = (lens.axes.T.astype("f") @ vertices.T) - (lens.eye @ lens.axes).astype("f")[:, None]
    pixels = seen[:2] / np.maximum(seen[2], NEAR)
    return np.stack([pixels.min(1), pixels.max(1)]) * lens.focal + lens.centre


def _filled(buffer: QOpenGLBuffer, values: np.ndarray) -> QOpenGLBuffer:
    buffer.create()
    buffer.bind()
    buffer.allocate(values, values.nbytes)
    return buffer


def _texture(pixels: np.ndarray) -> QOpenGLTexture:
    height, width, _ = pixels.shape
    texture = QOpenGLTexture(QImage(pixels.data, width, height, QImage.Format_RGBA8888))
    texture.setMinMagFilters(QOpenGLTexture.LinearMipMapNearest, QOpenGLTexture.Linear)
    return texture
