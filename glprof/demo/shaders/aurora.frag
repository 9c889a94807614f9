#version 330 core
#include "noise.glsl"

// Short to parse but long once its calls are inlined, so that the driver's time goes to linking. Never drawn.

in vec2 position;
out vec4 colour;

vec3 swirl(vec3 p) {
    return p * 1.1 + vec3(value_noise(p), value_noise(p.yzx), value_noise(p.zxy));
}

vec3 curtain(vec3 p) {
    return swirl(swirl(swirl(p)));
}

void main() {
    colour = vec4(curtain(curtain(curtain(curtain(vec3(position, SEED))))), 1.0);
}
