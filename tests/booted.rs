//! The booted library of the cache: runs go on from it, and cannot tell.

mod support;

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Jdk, Outcome, Run, compile, minijvm, repository};
use tempfile::TempDir;

const RESUMED: &str = "Going on from the booted library";
const SECRET: &str = "open-sesame";

/// A folder with the cache in `cache`.
struct User {
    folder: TempDir,
    /// Given to every run.
    options: Vec<String>,
}

impl User {
    /// One who has run a program twice, in a folder and with words that are nobody else's business.
    fn warm(options: &[&str]) -> User {
        let folder = tempfile::Builder::new().prefix(SECRET).tempdir().unwrap();
        let user = User { folder, options: options.iter().map(|&it| it.into()).collect() };
        let run = || user.vm(&[&format!("-Dword={SECRET}")], &["order", SECRET]).env("WORD", SECRET).succeed();
        assert!(!run().stderr.contains("is kept"));
        assert_says(&run(), "The booted library is kept");
        user
    }

    fn vm(&self, options: &[&str], arguments: &[&str]) -> Command {
        let (mut vm, classes) = (minijvm(), compile(&[repository("tests/cache/Surroundings.java")]));
        vm.current_dir(&self.folder)
            .env("LC_ALL", "C.UTF-8")
            .args(&self.options)
            .args(["-Xshare:auto", "-Xlog:cache:stderr"]);
        vm.arg(format!("-XX:CacheDirectory={}", self.folder.path().join("cache").display()));
        vm.arg("-cp").arg(classes).args(options).arg("Surroundings").args(arguments);
        vm
    }

    fn library(&self) -> PathBuf {
        let mut files = fs::read_dir(self.folder.path().join("cache")).unwrap().map(|file| file.unwrap().path());
        files.find(|path| path.to_string_lossy().contains("booted_library")).unwrap()
    }

    /// It must print what a run with no cache does.
    fn compare(&self, options: &[&str], prepare: impl Fn(&mut Command)) -> Outcome {
        let [cached, uncached] = [options, &[options, &["-Xshare:off"]].concat()].map(|options| {
            let mut vm = self.vm(options, &[]);
            prepare(&mut vm);
            vm.succeed()
        });
        assert_eq!(cached.stdout, uncached.stdout, "{cached}");
        cached
    }
}

#[track_caller]
fn assert_says(outcome: &Outcome, text: &str) {
    assert!(outcome.stderr.contains(text), "no {text:?} in {outcome}");
}

#[test]
fn each_run_has_its_own_properties_folders_limits_and_threads() {
    let (user, elsewhere) = (User::warm(&[]), tempfile::Builder::new().prefix("\u{394}").tempdir().unwrap());
    let options = ["-Xmx40m", "-Duser.home=/h", "-Duser.name=n", "-Dmine=\u{3a9}", "-Djava.awt.headless=true", "-ea"];
    for options in [&options[..0], &options] {
        let outcome = user.compare(options, |vm| _ = vm.current_dir(&elsewhere).env("LD_LIBRARY_PATH", "/libraries"));
        assert_says(&outcome, RESUMED);
    }
}

#[test]
fn what_booting_depends_on_makes_it_boot_afresh() {
    let user = User::warm(&[]);
    let options = [
        "-Dline.separator=|",
        "-Duser.language=fr",
        "-Dfile.encoding=ISO-8859-1",
        "-XX:AutoBoxCacheMax=2000",
        "-XX:MaxDirectMemorySize=1m",
        "-XX:ActiveProcessorCount=7",
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "-esa",
        "-Xmn2m",
    ];
    for option in options {
        assert_says(&user.compare(&[option], |_| {}), "boots afresh");
    }
    assert_says(&user.compare(&[], |vm| _ = vm.env("LC_ALL", "C")), "boots afresh");
    assert_says(&user.compare(&["-Dfile.encoding=ISO-8859-1"], |_| {}), RESUMED);
}

#[test]
fn each_run_has_its_own_seed_signals_and_streams() {
    let user = User::warm(&[]);
    let orders: HashSet<_> = (0..8).map(|_| user.vm(&[], &["order"]).succeed().stdout).collect();
    assert!(orders.len() > 1);

    let signalled = user.vm(&[], &["signal"]).run();
    assert_says(&signalled, RESUMED);
    assert_eq!((signalled.status, &*signalled.stdout), (Some(143), "hook\n"));

    let log = user.folder.path().join("log");
    fs::write(&log, "seven..").unwrap();
    let output = user.vm(&[], &["position"]).stdout(File::options().append(true).open(&log).unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains(RESUMED));
    assert_eq!(fs::read_to_string(log).unwrap(), "seven..7\n");
}

#[test]
fn none_of_the_programs_data_is_in_it() {
    let user = User::warm(&[]);
    // The keeper is told where the cache is.
    let (stored, folder) = (fs::read(user.library()).unwrap(), user.folder.path().join("cache"));
    let count = |text: &[u8]| stored.windows(text.len()).filter(|&window| window == text).count();
    assert_eq!(count(SECRET.as_bytes()), count(folder.as_os_str().as_encoded_bytes()));
}

#[test]
fn a_damaged_or_truncated_one_is_replaced() {
    let user = User::warm(&[]);
    let damages: [fn(&File); 4] = [
        |file| file.write_all_at(b"damage", 9).unwrap(),
        |file| file.write_all_at(b"damage", 1 << 20).unwrap(),
        |file| file.set_len(1 << 20).unwrap(),
        |file| file.set_len(3).unwrap(),
    ];
    for damage in damages {
        damage(&File::options().write(true).open(user.library()).unwrap());
        assert_says(&user.compare(&[], |_| {}), "The booted library is kept");
    }
    assert_says(&user.compare(&[], |_| {}), RESUMED);
}

#[test]
fn a_class_of_the_jdk_that_changes_with_the_same_size_and_time_is_not_run_from_it() {
    fn link_all_but(from: &Path, to: &Path, name: &str) {
        fs::create_dir_all(to).unwrap();
        let files = fs::read_dir(from).unwrap().map(Result::unwrap).filter(|file| file.file_name() != name);
        files.for_each(|file| symlink(file.path(), to.join(file.file_name())).unwrap());
    }
    let (home, copy) = (&Jdk::current().home, tempfile::tempdir().unwrap());
    link_all_but(home, copy.path(), "lib");
    link_all_but(&home.join("lib"), &copy.path().join("lib"), "modules");
    let (bytes, image) = (fs::read(home.join("lib/modules")).unwrap(), copy.path().join("lib/modules"));
    fs::write(&image, &bytes).unwrap();
    let user = User::warm(&["--java-home", copy.path().to_str().unwrap()]);

    let (old, new) = (b"Java Platform API Specification", b"Lava");
    let (file, time) =
        (File::options().write(true).open(&image).unwrap(), image.metadata().unwrap().modified().unwrap());
    let places = bytes.windows(old.len()).enumerate().filter(|it| it.1 == old);
    places.for_each(|(place, _)| file.write_all_at(new, place as u64).unwrap());
    file.set_modified(time).unwrap();
    let outcome = user.compare(&[], |_| {});
    assert_says(&outcome, "the JDK has changed");
    assert!(outcome.stdout.contains("Lava Platform"), "{outcome}");
}
