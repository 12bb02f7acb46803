//! The brains that ask a model.
