//! Each fallback for a missing pipeline feature gives the picture that the native path gives.
