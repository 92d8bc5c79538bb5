//! All that a package depends on.

pub(crate) mod external;
