// Paints each class's region from a texture of scores, and a line where the best two are level.
shader_type canvas_item;

uniform vec4 colors[3] : source_color;
uniform vec4 ground : source_color;
uniform vec2 size;

const float CORNER = 12.0;

void fragment() {
	vec3 scores = texture(TEXTURE, UV).rgb;
	float best = max(scores.r, max(scores.g, scores.b));
	float second = max(min(scores.r, scores.g), min(max(scores.r, scores.g), scores.b));
	vec3 chances = exp(scores - best);
	chances /= chances.r + chances.g + chances.b;
	vec3 tint = colors[0].rgb * chances.r + colors[1].rgb * chances.g + colors[2].rgb * chances.b;
	float lead = best - second;
	vec3 color = mix(ground.rgb, tint, 0.1 + 0.32 * (1.0 - exp(-lead * 0.35)));

	vec3 gaps = scores - scores.gbr;
	vec3 pixels = abs(gaps) / max(fwidth(gaps), vec3(0.0001));
	float worst = min(scores.r, min(scores.g, scores.b));
	float to_line = scores.b == worst ? pixels.r : (scores.r == worst ? pixels.g : pixels.b);
	color = mix(vec3(0.92, 0.94, 0.98), color, smoothstep(0.3, 1.5, to_line));

	vec2 beyond = max(abs(UV - 0.5) * size - (size / 2.0 - CORNER), 0.0);
	COLOR = vec4(color, 1.0 - smoothstep(CORNER - 0.5, CORNER + 0.5, length(beyond)));
}
