//! Making an image with podman or docker.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::containerfile::Containerfile;
use super::{BuiltImage, Image, load};
use crate::package::foreign;
use crate::spec::Version;
use crate::support::event::Events;
use crate::support::runner::{Runner, Tool};
use crate::support::{digest, files};
use crate::{Cache, Cancel, Error, Result};

const SHORT_COMMIT: usize = 7;
const MAGMA_HOME_PAGE: &str = "https://icl.utk.edu/magma/";

pub(crate) struct ImageMaker<'a> {
    pub cache: &'a Cache,
    pub cancel: &'a Cancel,
    pub events: &'a Events,
}

impl ImageMaker<'_> {
    pub fn make(&self, image: &Image) -> Result<BuiltImage> {
        let homes = image.check()?;
        let scratch = self.cache.scratch()?;
        let folder = scratch.path();
        let mut file = self.lay_out(image, &homes, folder)?;

        let (host, base) = (Runner::host(self.cancel), self.inside(&image.base, image.offline)?);
        let engine = base.engine().unwrap_or_default();
        let inspect = |name: &str, field: &str| {
            let tool = Tool::new(engine).args(["image", "inspect", &format!("--format={{{{{field}}}}}"), name]);
            Ok::<_, Error>(host.require(&tool, "inspecting the image")?.trim().to_owned())
        };
        let architecture = inspect(&image.base, ".Architecture")?;
        image.packages.iter().try_for_each(|package| load::check_base(package.manifest(), &architecture, &base))?;
        image.python.check_base(&base)?;
        let commit = image.checkout.as_ref().map(|checkout| self.check_out(checkout, folder, &mut file)).transpose()?;
        image.python.install(&mut file);
        image.labels.iter().for_each(|(key, value)| file.label(key, value));
        // COPY merges folders, and the base's libmagma.so would be linked instead of a new libmagma.a.
        if base.first_existing(homes.iter().map(PathBuf::from))?.is_some() {
            file.remove_first(&homes);
        }
        files::write(&folder.join("Containerfile"), file.render(&inspect(&image.base, ".Config.User")?)?)?;
        open_to_all(folder)?;

        self.events.status(format!("building the image with {engine}"));
        let unique = digest::of_fields([folder.as_os_str().as_encoded_bytes()]);
        let [unchecked, checked] = ["un", ""].map(|un| format!("localhost/magma-build-{un}checked:{}", &unique[..16]));
        let build = |context: &Path, tag: &str| {
            let network = if image.python.installs() { "--network=host" } else { "--network=none" };
            // A cached layer would hold an earlier day's packages.
            let build = Tool::new(engine)
                .args(["build", network, "--no-cache", "--force-rm", "--file=Containerfile", "--tag", tag])
                .args((engine == "podman").then_some(["--pull=never", "--layers=false"]).into_iter().flatten());
            host.require(&build.arg(".").within(context), "building the image").map(drop)
        };
        build(folder, &unchecked)?;

        let date = jiff::Timestamp::now().strftime("%Y%m%d").to_string();
        let tags = image.filled_tags(&date, commit.as_ref().map_or("", |commit| &commit[..SHORT_COMMIT]));
        let check_and_tag = || {
            let inside = self.inside(&unchecked, true)?;
            for (package, home) in image.packages.iter().zip(&homes) {
                self.events.status(format!("loading {} in the image", package.manifest().name));
                load::check(package.manifest(), home, &inside)?;
            }
            image.python.check_imports(&inside)?;
            let finished = if image.python.installs() {
                // What pip chose is known only now.
                let mut file = Containerfile::on(&unchecked);
                file.label("magma-build.python.installed", &image.python.installed(&inside)?);
                files::write(&folder.join("labels/Containerfile"), file.render("")?)?;
                build(&folder.join("labels"), &checked)?;
                &checked
            } else {
                &unchecked
            };
            for tag in &tags {
                host.require(&Tool::new(engine).args(["tag", finished, tag]), "tagging the image")?;
            }
            inspect(finished, ".Id")
        };
        let id = check_and_tag();
        // If the image has other tags, this removes only the temporary tag.
        for name in [&checked, &unchecked] {
            let _ = Runner::host(&crate::Cancel::new()).run(&Tool::new(engine).args(["rmi", name]));
        }
        Ok(BuiltImage { id: id?, tags, engine: engine.to_owned(), homes, commit })
    }

    /// Gives the commit.
    fn check_out(&self, checkout: &Checkout, context: &Path, file: &mut Containerfile) -> Result<String> {
        self.events.status(format!("checking out {}", checkout.public_url()));
        let commit = checkout.fetch(&context.join("checkout"), &Runner::host(self.cancel))?;
        file.copy("checkout", &checkout.folder);
        for (key, value) in [("url", &checkout.public_url()), ("commit", &commit), ("folder", &checkout.folder)] {
            file.label(&format!("magma-build.checkout.{key}"), value);
        }
        Ok(commit)
    }

    fn inside(&self, image: &str, offline: bool) -> Result<Runner> {
        Runner::new(Some(image), self.cache, offline, self.cancel)
    }

    /// Unpacks all that goes into the image under `folder`, the build's context.
    fn lay_out(&self, image: &Image, homes: &[String], folder: &Path) -> Result<Containerfile> {
        let mut file = Containerfile::on(&image.base);
        for (index, (tarball, destination)) in image.additions.iter().enumerate() {
            let name = format!("added{}", index + 1);
            foreign::unpack(tarball, &folder.join(&name), self.cancel)?;
            file.copy(&name, destination);
            file.label(&format!("magma-build.{name}.folder"), destination);
            file.label(&format!("magma-build.{name}.sha256"), &digest::of_file(tarball)?);
        }
        let mut sources = Vec::new();
        for (package, home) in image.packages.iter().zip(homes) {
            let manifest = package.manifest();
            let Version { major, minor, .. } = manifest.toolkit_version.parse()?;
            let name = format!("{}{major}{minor}", manifest.backend.toolkit().to_lowercase());
            self.events.status(format!("auditing {}", manifest.name));
            package.unpack(folder.join(&name))?;
            file.copy(&name, home);
            let recipe = crate::Recipe::read(&folder.join(&name))?;
            for (key, value) in [
                ("package", manifest.name.clone()),
                ("sha256", package.sha256()?),
                ("inputs", manifest.inputs.clone()),
                ("archs", crate::support::text::join(&manifest.archs, ",")),
                ("source", recipe.source().to_owned()),
                ("source-checksum", recipe.source_checksum().to_owned()),
            ] {
                file.label(&format!("magma-build.{name}.{key}"), &value);
            }
            sources.push(recipe.source().to_owned());
        }
        let source = sources.iter().find(|source| source.contains("://"));
        let names = image.packages.iter().map(|package| &package.manifest().name);
        file.label("org.opencontainers.image.source", source.map_or(MAGMA_HOME_PAGE, String::as_str));
        file.label("org.opencontainers.image.title", &crate::support::text::join(names, ", "));
        file.label("org.opencontainers.image.version", &image.packages[0].manifest().magma_version);
        file.label("org.opencontainers.image.base.name", &image.base);
        if let [home] = homes {
            file.set_magma_home(home);
        }
        Ok(file)
    }
}

/// The image's user need not be root, so the builder's umask must not show in it.
fn open_to_all(context: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(context).min_depth(1) {
        let entry = entry.map_err(std::io::Error::from)?;
        if !entry.path_is_symlink() {
            let is_executable = fs_err::metadata(entry.path())?.permissions().mode() & 0o100 != 0;
            fs_err::set_permissions(
                entry.path(),
                PermissionsExt::from_mode(if is_executable { 0o755 } else { 0o644 }),
            )?;
        }
    }
    Ok(())
}
