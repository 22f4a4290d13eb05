//! The IR passes that Slang's back ends share.
