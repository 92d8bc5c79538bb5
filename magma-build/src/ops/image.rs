//! Making an image.

use crate::publish::ImageMaker;
use crate::{Builder, BuiltImage, Image, Result};

impl Builder {
    /// Makes an image with podman or docker, whichever has the base. It gets its tags only after
    /// each package's libraries, and all that they need, have loaded in it.
    pub fn image(&self, image: &Image) -> Result<BuiltImage> {
        ImageMaker { cache: &self.cache, cancel: &self.cancel, events: &self.events }.make(image)
    }
}
