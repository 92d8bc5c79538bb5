//! Turning a tool's command into one that runs it in an image or a root directory.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::process;
use super::tool::{Output, Tool};
use crate::support::cache::{Area, Cache};
use crate::support::option_names::{CONTAINER, OFFLINE};
use crate::{Cancel, Error, Result};

// Under /tmp, since a read-only root has no other place for a mount point.
const CACHE_MOUNT: &str = "/tmp/magma-build-cache";
const TOOLCHAINS_MOUNT: &str = "/tmp/magma-build-toolchains";
const ROOT_DIRECTORY_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// What the tools have as their root.
#[derive(Debug, Clone, Copy)]
pub(crate) enum FileSystem<'a> {
    Folder(&'a Path),
    /// The image with this id, whose files can be read only by running it.
    Image(&'a str),
}

#[derive(Clone)]
pub(super) struct Container {
    name: String,
    /// An image runs by its id, so that a tag which moves during a build changes nothing.
    id: String,
    engine: Engine,
    is_rootless: bool,
    cache: PathBuf,
    toolchains: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Bubblewrap,
    Podman,
    Docker,
}

impl Engine {
    fn program(self) -> &'static str {
        match self {
            Self::Bubblewrap => "bwrap",
            Self::Podman => "podman",
            Self::Docker => "docker",
        }
    }
}

impl Container {
    pub fn open(name: &str, cache: &Cache, offline: bool, cancel: &Cancel) -> Result<Self> {
        let (engine, id) = if name.starts_with('/') {
            (check_root(name, cancel)?, name.to_owned())
        } else {
            engine_with(name, offline, cancel)?
        };
        let toolchains = cache.area(Area::Toolchains);
        fs_err::create_dir_all(&toolchains)?;
        Ok(Self {
            name: name.to_owned(),
            id,
            engine,
            is_rootless: is_rootless(engine, cancel)?,
            cache: cache.path().to_owned(),
            toolchains,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn engine(&self) -> &'static str {
        self.engine.program()
    }

    /// The toolchains have a mount of their own, since that folder may be a link to a shared one.
    fn mounts(&self) -> [(&Path, &str); 2] {
        [(&self.toolchains, TOOLCHAINS_MOUNT), (&self.cache, CACHE_MOUNT)]
    }

    pub fn inside(&self, path: &Path) -> PathBuf {
        let mounted = |(host, mount): &(&Path, &str)| Some(Path::new(mount).join(path.strip_prefix(host).ok()?));
        self.mounts().iter().find_map(mounted).unwrap_or_else(|| path.to_owned())
    }

    pub fn outside(&self, path: &Path) -> Option<PathBuf> {
        self.mounts().iter().find_map(|(host, mount)| Some(host.join(path.strip_prefix(mount).ok()?)))
    }

    pub fn file_system(&self) -> FileSystem<'_> {
        if self.engine == Engine::Bubblewrap {
            FileSystem::Folder(Path::new(&self.id))
        } else {
            FileSystem::Image(&self.id)
        }
    }

    /// The command to run on the host, and the one that stops it.
    pub fn wrap(&self, tool: Tool) -> (Tool, Option<Tool>) {
        let folder = tool.folder.as_deref().map_or("/".into(), |folder| self.inside(folder));
        let (mut wrapped, stop) = match self.engine {
            Engine::Bubblewrap => (self.bubblewrap(&folder), None),
            Engine::Podman | Engine::Docker => {
                let name = unique_name();
                (self.image(&folder, &name), Some(Tool::new(self.engine.program()).args(["kill", &name])))
            }
        };
        for (name, value) in &tool.env {
            wrapped = wrapped.arg(format!("{name}={}", value.display()));
        }
        (wrapped.arg(tool.program).args(tool.args), stop)
    }

    fn bubblewrap(&self, folder: &Path) -> Tool {
        let mut tool = Tool::new("bwrap")
            .args(["--ro-bind", &self.name, "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"])
            .args(["--unshare-net", "--unshare-pid", "--die-with-parent"]);
        for (host, mount) in self.mounts() {
            tool = tool.arg("--bind").arg(host).arg(mount);
        }
        tool.arg("--chdir")
            .arg(folder)
            .args(["/usr/bin/env", "-i", "HOME=/tmp"])
            .arg(format!("PATH={ROOT_DIRECTORY_PATH}"))
    }

    fn image(&self, folder: &Path, name: &str) -> Tool {
        // A rootless engine's root is the calling user, and any other id is a stranger who cannot write the cache.
        let own = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
        let (user, group) = if self.is_rootless { (0, 0) } else { own };
        let mut tool = Tool::new(self.engine.program())
            .args(["run", "--rm", "--network=none", "--pull=never", "--security-opt=label=disable", "--name", name])
            .arg(format!("--user={user}:{group}"));
        for (host, mount) in self.mounts() {
            tool = tool.arg(format!("--volume={}:{mount}", host.display()));
        }
        tool.arg("--workdir").arg(folder).args(["--entrypoint=/usr/bin/env", &self.id, "HOME=/tmp"])
    }
}

fn unique_name() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    format!("magma-build-{now:x}-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

/// Nothing if the program is not installed.
fn on_host(tool: Tool, cancel: &Cancel) -> Result<Option<Output>> {
    let output = process::capture(&tool, None, cancel, |_| Ok(())).ok();
    cancel.check()?;
    Ok(output)
}

fn is_rootless(engine: Engine, cancel: &Cancel) -> Result<bool> {
    if engine == Engine::Bubblewrap || rustix::process::getuid().is_root() {
        return Ok(false);
    }
    // `docker` may be podman, which has no such list and always runs as its caller.
    let options = on_host(Tool::new(engine.program()).args(["info", "--format={{.SecurityOptions}}"]), cancel)?;
    Ok(options.is_none_or(|options| !options.status.success() || options.stdout.contains("rootless")))
}

/// The name as docker reads it. podman would ask which registry is meant, or refuse.
fn qualified(image: &str) -> String {
    match image.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => image.to_owned(),
        Some(_) => format!("docker.io/{image}"),
        None => format!("docker.io/library/{image}"),
    }
}

fn check_root(root: &str, cancel: &Cancel) -> Result<Engine> {
    if Path::new(root).join("usr/bin/env").symlink_metadata().is_err() {
        return Err(Error::usage(format!("{root} is not a root directory: it has no usr/bin/env"))
            .with_hint(format!("give {CONTAINER} a folder that holds a whole Linux system, or an image's name")));
    }
    if on_host(Tool::new("bwrap").arg("--version"), cancel)?.is_none() {
        return Err(Error::toolchain(format!("running in {root} needs bubblewrap"))
            .with_hint("install the `bubblewrap` package"));
    }
    Ok(Engine::Bubblewrap)
}

/// The engine that has `image`, or else the first one that can pull it, and the image's id.
fn engine_with(image: &str, offline: bool, cancel: &Cancel) -> Result<(Engine, String)> {
    let engines = [Engine::Podman, Engine::Docker];
    let find = |engine: Engine| {
        let inspect = Tool::new(engine.program()).args(["image", "inspect", "--format={{.Id}}", image]);
        let output = on_host(inspect, cancel)?.filter(|output| output.status.success());
        Ok::<_, Error>(output.map(|output| (engine, output.stdout.trim().to_owned())))
    };
    for engine in engines {
        if let Some(found) = find(engine)? {
            return Ok(found);
        }
    }
    let mut cause = "neither podman nor docker is installed".to_owned();
    for engine in engines {
        if offline {
            cause = format!("it is not on this machine, and {OFFLINE} forbids pulling it");
        } else if let Some(output) = on_host(Tool::new(engine.program()).args(["pull", &qualified(image)]), cancel)? {
            if let Some(found) = find(engine)? {
                return Ok(found);
            }
            cause = output.complaint();
        }
    }
    Err(Error::toolchain(format!("cannot use the image {image}: {cause}"))
        .with_hint("check the image's name and pull it; for a root directory, give a path that starts with / or ./"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_short_name_is_docker_hubs() {
        let names = ["debian:13", "rocm/dev:7.2", "localhost/a", "mirror:5000/a/b", "ghcr.io/a"].map(super::qualified);
        assert_eq!(names[..2], ["docker.io/library/debian:13", "docker.io/rocm/dev:7.2"]);
        assert_eq!(names[2..], ["localhost/a", "mirror:5000/a/b", "ghcr.io/a"]);
    }
}
