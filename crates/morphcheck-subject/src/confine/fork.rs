//! The way into a view for a host that is a fork of the calling program. No supervisor of ours starts it, so it is
//! told which system calls to make, and `fork.py` makes them.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::OwnedFd;

use morphcheck_formula::text::quoted;
use serde_json::json;

use super::{Entrance, copy, seal};

/// Python for the fork to run first, and the Landlock rulesets that it must be given after its other descriptors.
pub fn prelude(entrance: &[OsString]) -> io::Result<(String, Vec<OwnedFd>)> {
    let Some(Entrance { is_copy, is_offline, paths }) = Entrance::read(entrance) else {
        return Ok(Default::default());
    };
    let bytes = |path: &OsStr| path.as_encoded_bytes().to_vec();
    let (mut rulesets, mut namespaces, mut root, mut variables) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    if is_copy {
        let place = paths.first().ok_or(io::ErrorKind::InvalidInput)?.as_ref();
        rulesets.extend(copy::ruleset(paths).map_err(io::Error::other)?);
        root = bytes(copy::root_of(place).as_os_str());
        variables.extend(copy::variables(place).into_iter().map(|(name, value)| (name, bytes(&value))));
    } else {
        namespaces.extend(paths.iter().map(|it| bytes(it)));
    }
    let mut filter = Vec::new();
    if is_offline {
        rulesets.extend(seal::ruleset().map_err(io::Error::other)?);
        filter.extend(seal::filter(is_copy)?.iter().map(|it| (it.code, it.jt, it.jf, it.k)));
    }
    // JSON of only lists, numbers and text is Python too.
    let plan = json!({
        "namespaces": namespaces,
        "root": root,
        "variables": variables,
        "rulesets": rulesets.len(),
        "filter": filter,
        "capabilities": seal::KEPT_CAPABILITIES,
        "seccomp": libc::SYS_seccomp,
        "landlock_restrict_self": libc::SYS_landlock_restrict_self,
    });
    let source = quoted(&format!("{}\nenter({plan})", include_str!("fork.py")));
    Ok((format!("exec(compile({source}, '<morphcheck>', 'exec'), {{}})\n"), rulesets))
}
