//! Measures how distinct the personas are, and what they buy.
