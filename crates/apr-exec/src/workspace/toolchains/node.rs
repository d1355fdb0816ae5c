//! Node's package managers.

use std::path::Path;

use regex::regex;

use super::Purpose;
use crate::sandbox::Environment;

/// The managers would otherwise ask the network for news, and write a log of each command.
const QUIET: [(&str, &str); 4] = [
    ("npm_config_update_notifier", "false"),
    ("npm_config_logs_max", "0"),
    // pnpm empties this variable for its scripts if its name is in small letters.
    ("NPM_CONFIG_MANAGE_PACKAGE_MANAGER_VERSIONS", "false"),
    ("COREPACK_ENABLE_AUTO_PIN", "0"),
];

pub(super) fn set_up(purpose: Purpose, environment: &mut Environment) {
    QUIET.iter().for_each(|(name, value)| environment.set_default(name, value));
    if purpose >= Purpose::Image {
        // Our preload then keeps linters from running.
        environment.set("APR_NODE_IMAGE", "1");
    }
}

/// Whether `dir` holds packages that `build` is known to leave as they are.
pub(super) fn holds_fixed_packages(dir: &Path, build: Option<&str>) -> bool {
    let uses = regex!(r"node_modules/\.bin/|(?-u:\b)(?:npm|npx|pnpm|yarn|tsc)(?-u:\b)");
    let installs = regex!(
        r"(?-u:\b)(?:npm|pnpm|yarn) +(?:ci|i|install|add|rebuild|link|update)(?-u:\b)|yarn *(?:$|[;&|]|--)"
    );
    dir.ends_with("node_modules")
        && build.is_none_or(|build| uses.is_match(build) && !installs.is_match(build))
}
