#version 330 core

uniform vec4 to_clip;    // a 2x2 matrix, by columns
uniform vec4 rectangle;  // centre, then half-size

out vec2 corner;    // -1 to 1 across the rectangle
out vec2 position;  // in the rectangle's own units

void main() {
    corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    position = rectangle.xy + corner * rectangle.zw;
    gl_Position = vec4(mat2(to_clip) * position, 0.0, 1.0);
}
