//! Screens with no widget tree.
