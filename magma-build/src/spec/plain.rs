//! Names that are safe in a path, a URL and a command line.

pub(super) const PLAIN_HINT: &str = "use up to 200 letters, digits and . _ + -, and start with a letter or a digit";

pub(super) fn is_plain_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._+-".contains(c)
}

pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.len() <= 200 && name.chars().all(is_plain_char)
}
