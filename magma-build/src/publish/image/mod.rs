//! Images that hold MAGMA where PyTorch looks for it.

mod containerfile;
mod load;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::package::foreign;
use crate::runner::{Runner, Tool};
use crate::spec::Version;
use crate::{Backend, Builder, Error, Manifest, Package, Result, digest, files};
use containerfile::Containerfile;

const MAGMA_HOME_PAGE: &str = "https://icl.utk.edu/magma/";

/// What [`Builder::image`] is to make.
///
/// ```no_run
/// use magma_build::{Builder, Image, Package};
///
/// let package = Package::open("dist/linux-64/magma-rocm64-2.9.0-1.tar.bz2")?;
/// Builder::new()?.image(&Image::new("rocm/dev-ubuntu-24.04:6.4-complete").package(package).tag("magma:rocm6.4"))?;
/// # Ok::<(), magma_build::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Image {
    base: String,
    packages: Vec<Package>,
    tags: Vec<String>,
    additions: Vec<(PathBuf, String)>,
    labels: Vec<(String, String)>,
    offline: bool,
}

impl Image {
    /// An image on top of `base`, which has the toolkit's libraries and a shell.
    pub fn new(base: &str) -> Self {
        let (packages, tags, additions, labels) = Default::default();
        Self { base: base.to_owned(), packages, tags, additions, labels, offline: false }
    }

    /// Adds a package, in `/usr/local/cuda-X.Y/magma` or `/opt/rocm/magma`.
    pub fn package(mut self, package: Package) -> Self {
        self.packages.push(package);
        self
    }

    /// Adds a name for the image.
    pub fn tag(mut self, name: &str) -> Self {
        self.tags.push(name.to_owned());
        self
    }

    /// Adds any tarball, unpacked into `folder` of the image.
    pub fn tarball(mut self, tarball: impl AsRef<Path>, folder: &str) -> Self {
        self.additions.push((tarball.as_ref().to_owned(), folder.to_owned()));
        self
    }

    /// Adds a label, or overrides one.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.labels.push((key.to_owned(), value.to_owned()));
        self
    }

    /// Whether to fail, instead of pulling the base, where this machine lacks it.
    pub fn offline(self, offline: bool) -> Self {
        Self { offline, ..self }
    }

    /// Refuses all that is bound to fail, and gives each package's folder in the image.
    fn check(&self) -> Result<Vec<String>> {
        if self.packages.is_empty() || self.tags.is_empty() {
            return Err(Error::usage("an image needs a package and a tag").with_hint("give at least one of each"));
        }
        self.tags.iter().chain([&self.base]).try_for_each(|name| containerfile::check_image_name(name))?;
        self.labels.iter().try_for_each(|(key, value)| containerfile::check_label(key, value))?;
        for (tarball, folder) in &self.additions {
            containerfile::check_folder(folder)?;
            if !tarball.is_file() {
                return Err(Error::usage(format!("there is no file {}", tarball.display()))
                    .with_hint("give --add a tarball's path, a colon and a folder of the image"));
            }
        }
        let mut homes = Vec::new();
        for package in &self.packages {
            let home = home(package.manifest())?;
            if homes.contains(&home) {
                return Err(Error::usage(format!("two of the packages would go to {home}"))
                    .with_hint("make an image for each of them"));
            }
            homes.push(home);
        }
        Ok(homes)
    }
}

/// An image that passed its check. The fields are the keys of `image --json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BuiltImage {
    /// The engine's name for its content.
    pub id: String,
    /// Its names.
    pub tags: Vec<String>,
    /// `podman` or `docker`.
    pub engine: String,
    /// Each package's folder in it.
    pub homes: Vec<String>,
}

fn home(manifest: &Manifest) -> Result<String> {
    let toolkit: Version = manifest.toolkit_version.parse()?;
    Ok(match manifest.backend {
        Backend::Cuda => format!("/usr/local/cuda-{toolkit}/magma"),
        Backend::Hip => "/opt/rocm/magma".to_owned(),
    })
}

impl Builder {
    /// Makes an image with podman or docker, whichever has the base. It gets its tags only after
    /// each package's libraries, and all that they need, have loaded in it.
    pub fn image(&self, image: &Image) -> Result<BuiltImage> {
        let homes = image.check()?;
        let scratch = self.cache.scratch()?;
        let folder = scratch.path();
        let mut file = self.lay_out(image, &homes, folder)?;

        let (host, base) = (Runner::host(&self.cancel), self.inside(&image.base, image.offline)?);
        let engine = base.engine().unwrap_or_default();
        let inspect = |name: &str, field: &str| {
            let tool = Tool::new(engine).args(["image", "inspect", &format!("--format={{{{{field}}}}}"), name]);
            Ok::<_, Error>(host.require(&tool, "inspecting the image")?.trim().to_owned())
        };
        // COPY merges folders, and the base's libmagma.so would be linked instead of a new libmagma.a.
        if base.first_existing(homes.iter().map(PathBuf::from))?.is_some() {
            file.remove_first(&homes, &inspect(&image.base, ".Config.User")?)?;
        }
        files::write(&folder.join("Containerfile"), file.render()?)?;

        self.events.status(format!("building the image with {engine}"));
        let unique = digest::of_fields([folder.as_os_str().as_encoded_bytes()]);
        let unchecked = format!("localhost/magma-build-unchecked:{}", &unique[..16]);
        let build = Tool::new(engine)
            .args(["build", "--network=none", "--force-rm", "--file=Containerfile", "--tag", &unchecked])
            .args((engine == "podman").then_some(["--pull=never", "--layers=false"]).into_iter().flatten());
        host.require(&build.arg(".").within(folder), "building the image")?;

        let check_and_tag = || {
            let inside = self.inside(&unchecked, true)?;
            for (package, home) in image.packages.iter().zip(&homes) {
                self.events.status(format!("loading {} in the image", package.manifest().name));
                load::check(package.manifest(), home, &inside)?;
            }
            for tag in &image.tags {
                host.require(&Tool::new(engine).args(["tag", &unchecked, tag]), "tagging the image")?;
            }
            inspect(&unchecked, ".Id")
        };
        let id = check_and_tag();
        // This takes only the name from an image that has others.
        let _ = Runner::host(&crate::Cancel::new()).run(&Tool::new(engine).args(["rmi", &unchecked]));
        Ok(BuiltImage { id: id?, tags: image.tags.clone(), engine: engine.to_owned(), homes })
    }

    fn inside(&self, image: &str, offline: bool) -> Result<Runner> {
        Runner::new(Some(image), &self.cache, offline, &self.cancel)
    }

    /// Unpacks all that goes into the image under `folder`, the build's context.
    fn lay_out(&self, image: &Image, homes: &[String], folder: &Path) -> Result<Containerfile> {
        let mut file = Containerfile::on(&image.base);
        for (index, (tarball, destination)) in image.additions.iter().enumerate() {
            let name = format!("added{}", index + 1);
            foreign::unpack(tarball, &folder.join(&name), &self.cancel)?;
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
            let recipe = fs_err::read(folder.join(&name).join("info/recipe/recipe.json"))?;
            let recipe: serde_json::Value = serde_json::from_slice(&recipe).unwrap_or_default();
            let of_recipe = |key: &str| recipe[key].as_str().unwrap_or_default().to_owned();
            for (key, value) in [
                ("package", manifest.name.clone()),
                ("sha256", package.sha256()?),
                ("inputs", manifest.inputs.clone()),
                ("archs", crate::text::join(&manifest.archs, ",")),
                ("source", of_recipe("source")),
                ("source-checksum", of_recipe("source_checksum")),
            ] {
                file.label(&format!("magma-build.{name}.{key}"), &value);
            }
            sources.push(of_recipe("source"));
        }
        let source = sources.iter().find(|source| source.contains("://"));
        let names = image.packages.iter().map(|package| &package.manifest().name);
        file.label("org.opencontainers.image.source", source.map_or(MAGMA_HOME_PAGE, String::as_str));
        file.label("org.opencontainers.image.title", &crate::text::join(names, ", "));
        file.label("org.opencontainers.image.version", &image.packages[0].manifest().magma_version);
        file.label("org.opencontainers.image.base.name", &image.base);
        image.labels.iter().for_each(|(key, value)| file.label(key, value));
        if let [home] = homes {
            file.set_magma_home(home);
        }
        open_to_all(folder)?;
        Ok(file)
    }
}

/// The image's user need not be root, so the builder's umask must not show in it.
fn open_to_all(context: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(context).min_depth(1) {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_dir() {
            fs_err::set_permissions(entry.path(), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
    }
    Ok(())
}
