#version 330 core
#include "world.glsl"

uniform float tilt_rad;

in vec2 position;
out vec4 colour;

void main() {
    vec3 point = vec3(position, -position.y / tan(tilt_rad));
    float radius = length(point);
    float pixel = fwidth(radius);

    // Grooves fade out before they get thin enough to shimmer.
    float grooves = 0.09 * sin(radius * 47.0) + 0.08 * sin(radius * 113.0) * (1.0 - smoothstep(0.012, 0.026, pixel));
    float from_centre = length(position);
    float clear_of_planet = clamp((from_centre - 1.0) / fwidth(from_centre) + 0.5, 0.0, 1.0);
    float opacity = ring_opacity(radius) * (1.0 + grooves) * max(clear_of_planet, step(0.0, point.z));

    float sunward = dot(point, SUN);
    float daylight = max(smoothstep(0.96, 1.04, length(point - sunward * SUN)), step(0.0, sunward));
    vec3 ice = mix(vec3(0.96, 0.80, 0.60), vec3(0.70, 0.76, 0.88), smoothstep(1.6, 2.2, radius)) + 0.5 * grooves;
    colour = vec4(ice * mix(0.13, 1.0, daylight), 1.0) * opacity;
}
