//! Finding the JDK whose class library the program runs on.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use natives::Jdk;

use crate::made_jdk::MadeJdk;
use crate::options::Result;

/// Folders that hold JDKs.
const SYSTEM_FOLDERS: [&str; 5] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt"];
const USER_FOLDERS: [&str; 2] = [".sdkman/candidates/java", ".jdks"];
const REMEDY: &str = "Install JDK 17, 21 or 25 (on Debian or Ubuntu: sudo apt install openjdk-17-jdk-headless)";

pub struct Found {
    pub jdk: Jdk,
    /// Its folder as it was named, which may be a link that outlasts an update.
    pub base: PathBuf,
    /// The folder of `--make-jdk` through which it was found, if any.
    pub made: Option<PathBuf>,
}

fn open(home: &Path) -> Result<Found> {
    let Some(MadeJdk { home, base }) = MadeJdk::open(home) else {
        return Ok(Found { jdk: Jdk::open(home)?, base: std::path::absolute(home).unwrap_or(home.into()), made: None });
    };
    let gone = |problem| {
        format!("{0} was made over another JDK, and {problem}. Run `minijvm --make-jdk {0}` again", home.display())
    };
    Ok(Found { jdk: Jdk::open(&base).map_err(gone)?, base, made: Some(home) })
}

/// A JDK that the user named must be usable. Otherwise the first usable one is taken.
pub fn find(java_home: Option<&Path>) -> Result<Found> {
    let named = |home: &Path, by: &str| {
        open(home).map_err(|problem| match MadeJdk::open(home) {
            Some(_) => problem,
            None => format!("{problem}. Point {by} at the folder of JDK 17, 21 or 25"),
        })
    };
    if let Some(home) = java_home {
        return named(home, "--java-home");
    }
    if let Some(home) = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
        return named(home.as_ref(), "JAVA_HOME");
    }
    let problem = match home_of_java_on_path().map(|home| open(&home)) {
        Some(Ok(jdk)) => return Ok(jdk),
        Some(Err(problem)) => problem,
        None => "JAVA_HOME is not set, and there is no `java` on the PATH".into(),
    };
    let jdk = installed().iter().find_map(|home| open(home).ok());
    jdk.ok_or_else(|| format!("no usable JDK was found: {problem}. {REMEDY}, or name one with --java-home"))
}

fn home_of_java_on_path() -> Option<PathBuf> {
    let java = env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join("java")).find(|java| java.is_file())?;
    Some(java.canonicalize().ok()?.parent()?.parent()?.into())
}

/// The contents of the usual folders, newest first: a newer JDK runs more class files.
fn installed() -> Vec<PathBuf> {
    let user_folders = env::home_dir().into_iter().flat_map(|home| USER_FOLDERS.map(|folder| home.join(folder)));
    let folders = SYSTEM_FOLDERS.map(PathBuf::from).into_iter().chain(user_folders);
    let entries = folders.filter_map(|folder| folder.read_dir().ok()).flatten();
    let mut homes: Vec<_> = entries.filter_map(|entry| entry.ok()?.path().canonicalize().ok()).collect();
    homes.sort_by_cached_key(|home| (Reverse(first_number(home)), home.clone()));
    homes
}

fn first_number(home: &Path) -> Option<u32> {
    home.file_name()?.to_str()?.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}
