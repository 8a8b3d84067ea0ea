//! Finding the JDK whose class library the program runs on.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use natives::Jdk;

use minijvm::options::Result;

/// Folders that hold JDKs.
const SYSTEM_FOLDERS: [&str; 5] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt"];
const USER_FOLDERS: [&str; 2] = [".sdkman/candidates/java", ".jdks"];
const REMEDY: &str = "Install JDK 17, 21 or 25 (on Debian or Ubuntu: sudo apt install openjdk-17-jdk-headless)";

/// A JDK that the user named must be usable. Otherwise the first usable one is taken.
pub fn find(java_home: Option<&Path>) -> Result<Jdk> {
    let named = |home: &Path, by: &str| {
        Jdk::open(home).map_err(|problem| format!("{problem}. Point {by} at the folder of JDK 17, 21 or 25"))
    };
    if let Some(home) = java_home {
        return named(home, "--java-home");
    }
    if let Some(home) = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
        return named(home.as_ref(), "JAVA_HOME");
    }
    let problem = match home_of_java_on_path().map(|home| Jdk::open(&home)) {
        Some(Ok(jdk)) => return Ok(jdk),
        Some(Err(problem)) => problem,
        None => "JAVA_HOME is not set, and there is no `java` on the PATH".into(),
    };
    let jdk = installed().iter().find_map(|home| Jdk::open(home).ok());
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
