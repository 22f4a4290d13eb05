//! A prefix sum and a radix sort. A dependent crate's Slang gets them with `import parallel.scan;` and
//! `import parallel.sort;`.
