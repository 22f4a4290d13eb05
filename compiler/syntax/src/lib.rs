//! The Slang preprocessor and parser.
