//! The extensions for programs and the stages of the pipeline.

extensions! {
    Desktop if INDEPENDENT_BLEND: ARB_draw_buffers_blend EXT_draw_buffers2;
}
