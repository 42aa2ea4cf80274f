//! The table of pixel formats, and conversion between them.
