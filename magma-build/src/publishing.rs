//! The builder's side of the publish stage.

use crate::publish::ImageMaker;
use crate::{Builder, BuiltImage, Image, Result};

impl Builder {
    /// Makes an image with podman or docker, whichever has the base. It gets its tags only after
    /// each package's libraries, and all that they need, have loaded in it.
    pub fn image(&self, image: &Image) -> Result<BuiltImage> {
        ImageMaker { cache: &self.cache, cancel: &self.cancel, events: &self.events }.make(image)
    }
}

#[cfg(feature = "s3")]
mod s3 {
    use crate::context::Context;
    use crate::pipeline::Job;
    use crate::publish::{
        self,
        share::{Share, Wanted},
    };
    use crate::{Builder, Built, Error, Outcome, Package, Remote, Result, Target, Uploaded};

    impl Builder {
        /// Audits all of `packages`, and then publishes each under its file name, if `remote` says to
        /// [`publish`](Remote::publish). A dry run needs neither credentials nor a network.
        ///
        /// Other bytes under a name fail with [`Conflict`](crate::ErrorKind::Conflict). After any failure, the same call
        /// goes on where it stopped.
        pub fn upload(&self, packages: &[Package], remote: &Remote) -> Result<Vec<Uploaded>> {
            publish::upload(packages, remote, &self.cancel, &self.events)
        }

        pub(crate) fn build_shared(target: &Target, remote: &Remote, context: &Context) -> Result<Built> {
            if let Some(flag) =
                [(target.offline, "--offline"), (target.shard.is_some(), "--shard")].iter().find(|f| f.0)
            {
                return Err(
                    Error::usage(format!("--remote cannot be used with {}", flag.1)).with_hint("leave one of them out")
                );
            }
            let share = Share::open(remote, context)?;
            let job = Job::prepare(target, context)?;
            let wanted = Wanted { name: &job.plan.package, path: &job.plan.path, inputs: &job.inputs };
            let built = share.take_or(&wanted, || job.run())?;
            Ok(job.finished(built.map_or(Outcome::Downloaded, |built| built.outcome())))
        }
    }
}
