//! `--make-jdk`. The folder is built beside its place, and then takes that place in one step.

use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::tools::Tool;
use super::{BASE_FILE, LIBRARY, MadeJdk};
use crate::options::Result;

/// The folders that are our own. In the JDK, they hold what would start HotSpot.
const OWN_FOLDERS: [&str; 3] = ["bin", "lib", "lib/server"];
/// The list of VMs, which some programs read to find `libjvm.so`.
const VM_LIST: (&str, &str) = ("lib/jvm.cfg", "-server KNOWN\n-client IGNORE\n");
/// These find HotSpot from where their files really are.
const LAUNCHERS: [&str; 2] = ["libjli.so", "jexec"];

/// Makes `folder` stand for the JDK in `base`, and gives the warnings to show.
pub fn make(folder: &Path, base: &Path) -> Result<Vec<String>> {
    let shown = folder.display();
    let cannot = |error: io::Error| format!("cannot make {shown}: {error}. Name a new folder where you may write");
    let home = resolve(folder).map_err(cannot)?;
    if base.canonicalize().is_ok_and(|base| home.starts_with(base)) {
        return Err(format!("{shown} is part of the JDK in {}: name a folder outside it", base.display()));
    }
    let exists = home.symlink_metadata().is_ok();
    if exists && !home.is_dir() {
        return Err(format!("{shown} exists and is not a folder: name a new or empty folder"));
    }
    if exists && let Some(other) = first_foreign_entry(&home).map_err(cannot)? {
        let other = other.display();
        return Err(format!("{shown} holds {other}, which --make-jdk did not put there: name a new or empty folder"));
    }

    let parent = home.parent().unwrap_or(&home);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".minijvm-jdk").permissions(Permissions::from_mode(0o777));
    let draft = fs::create_dir_all(parent).and_then(|()| builder.tempdir_in(parent)).map_err(cannot)?;
    let warnings = fill(draft.path(), base).map_err(cannot)?;
    // Dropping the draft then removes the old folder.
    if exists { exchange(draft.path(), &home) } else { fs::rename(draft.path(), &home) }.map_err(cannot)?;
    Ok(warnings)
}

/// The absolute path with its links followed, as far as it exists.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(error), Some(parent), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolve(parent)?.join(name))
        }
        (resolved, ..) => resolved,
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let mut names = folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn is_tool(name: &OsStr) -> bool {
    name == "java" || Tool::named(name).is_some()
}

/// Something that a refresh would destroy.
fn first_foreign_entry(home: &Path) -> io::Result<Option<PathBuf>> {
    let made = MadeJdk::open(home);
    let is_own = |entry: &Path| {
        let (Some(made), Ok(found)) = (&made, home.join(entry).symlink_metadata()) else { return false };
        let is_one_of = |own: &[&str]| own.iter().any(|own| entry == Path::new(own));
        match entry.strip_prefix("bin") {
            _ if found.is_symlink() => home.join(entry).read_link().is_ok_and(|target| target.starts_with(&made.base)),
            _ if found.is_dir() => is_one_of(&OWN_FOLDERS),
            Ok(name) => is_tool(name.as_ref()),
            Err(_) => is_one_of(&[BASE_FILE, LIBRARY, VM_LIST.0]),
        }
    };
    for folder in [""].into_iter().chain(OWN_FOLDERS).map(Path::new).filter(|folder| home.join(folder).exists()) {
        if let Some(entry) = names_in(&home.join(folder))?.iter().map(|name| folder.join(name)).find(|it| !is_own(it)) {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

fn fill(home: &Path, base: &Path) -> io::Result<Vec<String>> {
    let mut warnings = Vec::new();
    OWN_FOLDERS.iter().try_for_each(|folder| fs::create_dir(home.join(folder)))?;
    fs::write(home.join(BASE_FILE), [base.as_os_str().as_bytes(), b"\n"].concat())?;
    fs::write(home.join(VM_LIST.0), VM_LIST.1)?;
    for folder in ["", "lib"].map(Path::new) {
        for name in names_in(&base.join(folder))? {
            let (link, target) = (home.join(folder).join(&name), base.join(folder).join(&name));
            if !link.exists()
                && !target.join("libjvm.so").exists()
                && !LAUNCHERS.iter().any(|launcher| name == *launcher)
            {
                symlink(target, link)?;
            }
        }
    }
    if base.join("lib/libjsig.so").exists() {
        symlink(base.join("lib/libjsig.so"), home.join("lib/server/libjsig.so"))?;
    }

    let (executable, java) = (std::env::current_exe()?, home.join("bin/java"));
    fs::copy(&executable, &java)?;
    // A runtime image may have no launchers at all.
    for name in names_in(&base.join("bin")).unwrap_or_default().into_iter().filter(|name| name != "java") {
        match is_tool(&name) {
            true => fs::hard_link(&java, home.join("bin").join(name))?,
            false => warnings.push(format!("leaving out bin/{}, which is not one of OpenJDK's tools", name.display())),
        }
    }
    let library = MadeJdk::of_executable(&executable).map(|made| made.home.join(LIBRARY));
    match library.unwrap_or_else(|| executable.with_file_name("libjvm.so")) {
        library if library.is_file() => _ = fs::copy(library, home.join(LIBRARY))?,
        library => warnings.push(format!(
            "there is no {}, so programs cannot embed this JDK's VM. `make build` and the archive have that library",
            library.display()
        )),
    }
    Ok(warnings)
}

fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    let (first, second) = (CString::new(first.as_os_str().as_bytes())?, CString::new(second.as_os_str().as_bytes())?);
    // SAFETY: both are C strings.
    match unsafe {
        libc::renameat2(libc::AT_FDCWD, first.as_ptr(), libc::AT_FDCWD, second.as_ptr(), libc::RENAME_EXCHANGE)
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
