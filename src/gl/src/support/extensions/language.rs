//! The extensions that add only to the shading language.

extensions! {
    Desktop: ARB_arrays_of_arrays;
}
