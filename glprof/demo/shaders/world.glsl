// View space is in planet radii, with the planet at the origin and z towards the eye.
const vec3 SUN = normalize(vec3(-0.76, 0.27, 0.55));

vec2 rotate(vec2 p, float angle_rad) {
    float c = cos(angle_rad), s = sin(angle_rad);
    return vec2(c * p.x - s * p.y, s * p.x + c * p.y);
}

float ring_opacity(float radius) {
    float extent = smoothstep(1.28, 1.45, radius) * (1.0 - smoothstep(2.21, 2.29, radius));
    float gaps = smoothstep(0.01, 0.07, abs(radius - 1.92)) * smoothstep(-0.04, 0.05, abs(radius - 2.15));
    return extent * gaps * (0.72 + 0.16 * sin(radius * 13.0 - 1.5));
}
