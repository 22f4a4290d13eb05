//! Builds Slang programs from build.rs.
