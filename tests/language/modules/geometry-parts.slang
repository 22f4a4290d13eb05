// A part of geometry.slang.

implementing geometry;

namespace shapes { public int sides() { return hidden(); } }
