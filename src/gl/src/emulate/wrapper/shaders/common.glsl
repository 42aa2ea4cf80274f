// What every vertex wrapper declares first: the outputs of the vertex that the program shaded last, and the IDs that its
// shaders are given.
layout(local_size_x = 64) in;

uvec4 vertex[SLOTS];
ivec4 ids;
