#version 330 core
#include "noise.glsl"
#include "world.glsl"

uniform float tilt_rad;
uniform float spin_rad;

in vec2 position;
out vec4 colour;

// Costly on purpose: the clouds could be baked into a texture, and most of these octaves are finer than a pixel.
const int OCTAVES = 13;
const vec3 AIR = vec3(0.35, 0.60, 1.0);

float turbulence(vec3 p) {
    float sum = 0.0, weight = 0.5;
    for (int octave = 0; octave < OCTAVES; ++octave) {
        sum += weight * value_noise(p);
        p = p * 2.03 + 1.7;
        weight *= 0.5;
    }
    return sum;
}

vec3 clouds(vec3 p) {
    vec3 q = p * vec3(2.5, 6.0, 2.5);
    vec3 wind = vec3(turbulence(q), turbulence(q + 5.2), turbulence(q + 9.1)) - 0.5;
    float storm = turbulence(q * 1.5 + 4.0 * wind);
    float latitude = p.y + 0.16 * (storm - 0.5) + 0.08 * wind.x;
    float belts = 0.5 + 0.32 * sin(latitude * 15.0) + 0.18 * sin(latitude * 37.0 + 1.0);
    vec3 albedo = mix(vec3(0.56, 0.20, 0.07), vec3(0.98, 0.78, 0.52), belts);
    albedo = mix(albedo, vec3(1.0, 0.94, 0.84), smoothstep(0.56, 0.78, storm));
    return mix(albedo, vec3(0.10, 0.30, 0.42) * (0.5 + 1.4 * storm), smoothstep(0.60, 0.92, abs(latitude)));
}

void main() {
    float radius = length(position);
    float coverage = clamp((1.0 - radius) / fwidth(radius) + 0.5, 0.0, 1.0);
    vec3 normal = normalize(vec3(position, sqrt(max(1.0 - radius * radius, 0.0))));

    vec3 surface = vec3(normal.x, rotate(normal.yz, -tilt_rad));
    vec3 sun = vec3(SUN.x, rotate(SUN.yz, -tilt_rad));
    float to_rings = -surface.y / sun.y;
    float shadow = step(0.0, to_rings) * ring_opacity(length(surface.xz + to_rings * sun.xz));
    surface.xz = rotate(surface.xz, spin_rad);

    float facing = dot(normal, SUN);
    float daylight = smoothstep(-0.08, 0.25, facing) * (0.12 + max(facing, 0.0)) * (1.0 - 0.9 * shadow);
    float lit_air = 0.04 + smoothstep(-0.35, 0.7, facing);
    vec3 ground = clouds(surface) * (daylight + vec3(0.008, 0.012, 0.030));
    ground = mix(ground, AIR * lit_air, 0.7 * pow(max(1.0 - normal.z, 0.0), 3.0));

    float height = clamp((radius - 1.0) / 0.2, 0.0, 1.0);
    vec3 halo = AIR * lit_air * 0.55 * pow(1.0 - height, 4.0);
    colour = vec4(mix(halo, sqrt(ground), coverage), coverage);
}
