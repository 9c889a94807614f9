"""Draws 25 triangles with moderngl in an EGL context that has no surface, and prints a pixel."""

import moderngl

context = moderngl.create_standalone_context(backend="egl")
framebuffer = context.simple_framebuffer((8, 8))
framebuffer.use()
program = context.program(
    "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
    "#version 330\nout vec4 colour; void main() { colour = vec4(0, 1, 0, 1); }",
)
triangle = context.vertex_array(program, [])
for _ in range(25):
    framebuffer.clear()
    triangle.render(vertices=3)
    context.finish()
print(framebuffer.read()[:3].hex())
