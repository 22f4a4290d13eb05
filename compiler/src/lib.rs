//! A Slang compiler: source text in, artifacts out.
