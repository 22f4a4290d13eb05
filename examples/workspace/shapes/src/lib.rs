//! Signed distance functions. A dependent crate's Slang gets them with `import shapes.flat;`.
