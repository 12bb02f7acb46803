//! Seeing without a widget tree.
