use std::process::ExitCode;

use magma_build::Result;
use serde_json::json;

use crate::{Session, output};

#[derive(clap::Subcommand)]
pub enum Cache {
    /// Show where the cache is and what it holds
    Info,
    /// Delete the compiled steps, source trees and logs that were used longest ago
    Prune {
        /// The total size to shrink them to; 0 deletes them all [default: MAGMA_BUILD_CACHE_LIMIT, or 20GB]
        #[arg(long, value_name = "SIZE")]
        max_size: Option<String>,
    },
}

impl Cache {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let cache = magma_build::Cache::from_env()?;
        let (as_json, as_text) = match self {
            Self::Info => {
                let (usage, limit) = (cache.usage(), cache.limit()?);
                let sizes = [
                    ("toolchains", usage.toolchains),
                    ("sources", usage.sources),
                    ("trees", usage.trees),
                    ("steps", usage.steps),
                    ("logs", usage.logs),
                    ("limit for the last three", limit),
                ];
                let sizes = output::fields(sizes.map(|(name, bytes)| (name, output::size(bytes))));
                (
                    json!({ "path": cache.path(), "bytes": usage, "limit": limit }),
                    format!("{}\n{sizes}", cache.path().display()),
                )
            }
            Self::Prune { max_size } => {
                let freed = cache
                    .prune(max_size.map_or_else(|| cache.limit(), |size| magma_build::Cache::parse_size(&size))?)?;
                (json!({ "freed": freed }), format!("freed {}", output::size(freed)))
            }
        };
        if session.json {
            output::json(&as_json);
        } else {
            output::result(as_text);
        }
        Ok(ExitCode::SUCCESS)
    }
}
