//! Device profiles, the fallbacks for formats and memory, and the passes that a tiler is given.
