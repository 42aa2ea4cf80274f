// The fragment wrapper's part of antialiased polygons: the share of the pixel's square that lies inside all the edges.
// It is exact, so that the shares of polygons which meet in a pixel add up to the whole.
vec4 edges;
float coverage;

// `edges` comes from smooth.glsl, and has been divided by w. A triangle repeats its first edge.
void cover_polygon() {
    vec4 along_x = dFdx(edges), along_y = dFdy(edges), reach = (abs(along_x) + abs(along_y)) / 2.0;
    coverage = float(all(greaterThanEqual(edges, reach)));
    if (coverage == 1.0 || any(lessThanEqual(edges, -reach))) {
        return;
    }
    // Sutherland and Hodgman's clipping, in which each edge adds at most one corner.
    vec2 corners[8], kept[8];
    int count = 4;
    for (int corner = 0; corner < count; corner++) {
        corners[corner] = vec2(corner == 1 || corner == 2, corner >= 2) - 0.5;
    }
    for (int edge = 0; edge < 4; edge++) {
        vec2 normal = vec2(along_x[edge], along_y[edge]);
        int inside = 0;
        for (int corner = 0; corner < count; corner++) {
            vec2 from = corners[corner], to = corners[(corner + 1) % count];
            vec2 distances = edges[edge] + vec2(dot(normal, from), dot(normal, to));
            if (distances.x >= 0.0 && inside < 8) {
                kept[inside++] = from;
            }
            if ((distances.x >= 0.0) != (distances.y >= 0.0) && inside < 8) {
                kept[inside++] = mix(from, to, distances.x / (distances.x - distances.y));
            }
        }
        corners = kept;
        count = inside;
    }
    for (int corner = 0; corner < count; corner++) {
        vec2 from = corners[corner], to = corners[(corner + 1) % count];
        coverage += (from.x * to.y - from.y * to.x) / 2.0;
    }
    // An edge that lies on the side of a pixel must not reach it by rounding.
    coverage = coverage < 1.0 / 512.0 ? 0.0 : coverage;
}
