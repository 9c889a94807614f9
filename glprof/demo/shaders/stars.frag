#version 330 core

uniform float twinkle_rad;

in vec2 position;
out vec4 colour;

vec3 hash3(vec2 p) {
    vec3 q = fract(p.xyx * vec3(0.1031, 0.1030, 0.0973));
    q += dot(q, q.yxz + 33.33);
    return fract((q.xxy + q.yzz) * q.zyx);
}

// A glow that falls off with the square of the distance.
float glow(vec2 offset) {
    return 1.0 / (1.0 + dot(offset, offset));
}

void main() {
    // One star in each cell of a grid, most of them too faint to see.
    vec2 grid = position * 7.0 + 100.0;
    vec3 chance = hash3(floor(grid));
    float magnitude = chance.z * chance.z;
    magnitude *= magnitude * magnitude;
    vec2 offset = (fract(grid) - 0.12 - 0.76 * chance.xy) / (0.07 + 0.05 * magnitude);
    float star = max(1.0 - dot(offset, offset), 0.0);
    star *= star * (0.1 * chance.z + magnitude) * (0.9 + 0.25 * sin(twinkle_rad + 40.0 * chance.x));

    vec3 sky = vec3(0.005, 0.008, 0.025);
    sky += vec3(0.13, 0.05, 0.20) * glow((position - vec2(2.4, -1.3)) * vec2(0.5, 0.8));
    sky += vec3(0.02, 0.10, 0.18) * glow((position - vec2(-2.4, 1.3)) * vec2(0.45, 0.7));
    sky += star * mix(vec3(0.7, 0.82, 1.0), vec3(1.0, 0.88, 0.72), fract(chance.y * 9.0));

    // Dither, or the dark gradients show bands.
    float dither = fract(dot(gl_FragCoord.xy, vec2(0.754878, 0.569840))) - 0.5;
    colour = vec4(sky + dither / 255.0, 1.0);
}
