//! The extensions for buffers, textures, queries, compute and indirect work.

extensions! {
    Desktop if MIRROR_CLAMP: ARB_texture_mirror_clamp_to_edge;
}
