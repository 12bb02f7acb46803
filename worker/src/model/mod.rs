//! Asking a language model.
