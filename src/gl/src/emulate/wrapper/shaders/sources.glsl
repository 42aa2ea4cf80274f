// The buffers that a wrapper pulls indices and attributes from, which are its first storage blocks.
layout(std430) readonly buffer Source { uint words[]; } sources[SOURCES];
