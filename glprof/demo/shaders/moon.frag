#version 330 core
#include "noise.glsl"
#include "world.glsl"

uniform vec3 albedo;
uniform vec2 shape;  // lumpiness from 0 to 1, then a seed
uniform float spin_rad;

in vec2 corner;
out vec4 colour;

void main() {
    float angle_rad = atan(corner.y, corner.x + 1e-6) + spin_rad;
    float dents = 0.2 + 0.11 * sin(2.0 * angle_rad + shape.y) + 0.06 * sin(3.0 * angle_rad + 7.0 * shape.y);
    vec2 disc = corner / (1.0 - shape.x * dents);
    float radius = length(disc);
    float coverage = clamp((1.0 - radius) / fwidth(radius), 0.0, 1.0);
    vec3 normal = vec3(disc, sqrt(max(1.0 - radius * radius, 0.0)));

    vec3 surface = vec3(rotate(normal.xz, spin_rad), normal.y) + 9.0 * shape.y;
    float relief = 0.65 * value_noise(surface * 2.5) + 0.35 * value_noise(surface * 7.0);
    float daylight = max(dot(normal, SUN) + 0.4 * (relief - 0.5), 0.0);
    vec3 lit = albedo * albedo * (0.35 + 1.2 * relief) * (daylight + vec3(0.03, 0.04, 0.08));
    colour = vec4(sqrt(lit), 1.0) * coverage;
}
