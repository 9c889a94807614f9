#version 330 core

uniform sampler2D text;

in vec2 corner;
out vec4 colour;

void main() {
    colour = texture(text, corner * 0.5 + 0.5);
}
