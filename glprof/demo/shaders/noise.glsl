float hash(vec3 p) {
    p = fract(p * 0.3183099 + vec3(0.71, 0.113, 0.419)) * 17.0;
    return fract(p.x * p.y * p.z * (p.x + p.y + p.z));
}

// Smooth value noise, from 0 to 1.
float value_noise(vec3 p) {
    const vec2 o = vec2(0.0, 1.0);
    vec3 cell = floor(p);
    vec3 t = smoothstep(0.0, 1.0, p - cell);
    vec4 low = vec4(hash(cell), hash(cell + o.yxx), hash(cell + o.xyx), hash(cell + o.yyx));
    vec4 high = vec4(hash(cell + o.xxy), hash(cell + o.yxy), hash(cell + o.xyy), hash(cell + o.yyy));
    vec4 face = mix(low, high, t.z);
    vec2 edge = mix(face.xy, face.zw, t.y);
    return mix(edge.x, edge.y, t.x);
}
