//! The cache between runs: it is used, it never changes what a program does, and no fault of its files costs more than speed.

mod support;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use support::{Jdk, Outcome, Run, agents, compile_source, minijvm, repository};
use tempfile::TempDir;

fn source() -> String {
    fs::read_to_string(repository("tests/cache/Ledger.java")).unwrap()
}

/// A folder with a copy of the program in `classes`, and the user's cache folder in `home`.
struct User(TempDir);

impl User {
    fn new() -> User {
        let user = User(tempfile::tempdir().unwrap());
        fs::create_dir(user.path("classes")).unwrap();
        for file in fs::read_dir(compile_source("Ledger", &source())).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), user.path("classes").join(file.file_name())).unwrap();
        }
        user
    }

    /// One who has run the program before.
    fn warm() -> User {
        let user = User::new();
        assert_eq!(recalled(&user.run(&[])), 0);
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn folder(&self) -> PathBuf {
        self.path("home/minijvm/runs")
    }

    /// The booted library has tests of its own.
    fn files(&self) -> Vec<PathBuf> {
        let all = fs::read_dir(self.folder()).into_iter().flatten().map(|file| file.unwrap().path());
        all.filter(|path| !path.to_string_lossy().contains("booted_library")).collect()
    }

    fn pack(&self) -> PathBuf {
        let [pack] = &self.files()[..] else { panic!("{:?}", self.files()) };
        pack.clone()
    }

    fn vm(&self) -> Command {
        let mut vm = minijvm();
        vm.env("XDG_CACHE_HOME", self.path("home")).current_dir(&self.0);
        vm
    }

    fn command(&self, options: &[&str]) -> Command {
        let mut vm = self.vm();
        vm.args(["-Xbatch", "-Xlog:cache=debug:stderr"]).args(options).args(["-cp", "classes", "Ledger"]);
        vm
    }

    /// What `java` prints with those of the options that it knows.
    fn expected(&self, options: &[&str], prepare: impl Fn(&mut Command)) -> String {
        let mut java = Jdk::current().java();
        java.args(options.iter().filter(|it| it.starts_with("-D") || it.contains("Processor"))).current_dir(&self.0);
        prepare(java.args(["-cp", "classes", "Ledger"]));
        java.succeed().stdout
    }

    fn run(&self, options: &[&str]) -> Outcome {
        self.run_with(options, |_| {})
    }

    /// Every run must print what `java` does.
    fn run_with(&self, options: &[&str], prepare: impl Fn(&mut Command)) -> Outcome {
        let mut vm = self.command(options);
        prepare(&mut vm);
        let outcome = vm.succeed();
        assert_eq!(outcome.stdout, self.expected(options, prepare), "{outcome}");
        outcome
    }

    /// The program's own methods that come from the cache.
    fn cached_methods(&self, options: &[&str]) -> Vec<String> {
        self.run(&[options, &["-XX:CodeCacheReport=code.json"]].concat());
        let report: serde_json::Value = serde_json::from_slice(&fs::read(self.path("code.json")).unwrap()).unwrap();
        let cached = report["methods"].as_array().unwrap().iter().filter(|method| method["cached"] == true);
        let own = cached.filter_map(|method| method["name"].as_str()?.strip_prefix("Ledger"));
        own.map(|name| name.trim_start_matches([':', '.']).split('(').next().unwrap().trim().into()).collect()
    }
}

/// How many compiled methods came from the cache.
fn recalled(outcome: &Outcome) -> u32 {
    let count = outcome.stderr.split_once("Used ").and_then(|it| it.1.split(' ').next()?.parse().ok());
    count.unwrap_or_else(|| panic!("{outcome}"))
}

#[track_caller]
fn assert_says(outcome: &Outcome, text: &str) {
    assert!(outcome.stderr.contains(text), "no {text:?} in {outcome}");
}

fn has(methods: &[String], name: &str) -> bool {
    methods.iter().any(|it| it == name)
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn set_age(path: &Path, age: Duration) {
    File::open(path).unwrap().set_modified(SystemTime::now() - age).unwrap();
}

#[test]
fn the_second_run_uses_the_code_and_verdicts_of_the_first_and_says_so() {
    let user = User::warm();
    let second = user.run(&[]);
    assert!(recalled(&second) >= 4 && !second.stderr.contains(" 0 verdicts"), "{second}");
    let listing = user.command(&["-XX:+PrintCompilation"]).succeed().stdout;
    assert!(listing.lines().any(|line| line.contains("interest") && line.contains("cache")), "{listing}");
    assert_eq!((mode(&user.folder()), mode(&user.pack())), (0o700, 0o600));
}

#[test]
fn an_edit_of_the_same_size_and_time_loses_what_depended_on_it_and_no_more() {
    let user = User::warm();
    let methods = ["interest", "apart"];
    let cached = |all: Vec<String>| methods.map(|name| has(&all, name));
    assert_eq!(cached(user.cached_methods(&[])), [true, true]);

    let (name, edited) = ("Ledger$Rate.class", compile_source("Ledger", &source().replace("* 1000", "* 1001")));
    let (file, bytes) = (user.path("classes").join(name), fs::read(edited.join(name)).unwrap());
    let before = fs::metadata(&file).unwrap();
    assert_eq!(before.len(), bytes.len() as u64);
    fs::write(&file, bytes).unwrap();
    File::open(&file).unwrap().set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(cached(user.cached_methods(&[])), [false, true]);
}

#[test]
fn code_is_not_used_where_a_constant_or_the_hierarchy_differs() {
    let user = User::warm();
    let same = user.cached_methods(&["-XX:+CacheReadOnly"]);
    assert!(has(&same, "stepped") && has(&same, "fee"), "{same:?}");
    let other = user.cached_methods(&["-XX:+CacheReadOnly", "-Dstep=2", "-Dkind=Premium"]);
    assert!(!has(&other, "stepped") && !has(&other, "fee") && has(&other, "apart"), "{other:?}");
}

#[test]
fn each_run_has_its_own_surroundings() {
    let user = User::warm();
    let elsewhere = user.path("elsewhere");
    fs::create_dir(&elsewhere).unwrap();
    symlink(user.path("classes"), elsewhere.join("classes")).unwrap();
    let outcome = user.run_with(&["-Duser.language=fr", "-XX:ActiveProcessorCount=7"], |vm| {
        vm.env("LEDGER", "mine").env("TZ", "Asia/Tokyo").current_dir(&elsewhere);
    });
    assert!(recalled(&outcome) > 0 && outcome.stdout.contains("mine fr Asia/Tokyo"), "{outcome}");
}

#[test]
fn none_of_the_programs_data_is_stored() {
    let (user, pin, word) = (User::new(), 0x1122_3344_5566_7788_u64, "open-sesame");
    let outcome = user.run(&[&format!("-Dpin={pin}"), &format!("-Dword={word}")]);
    assert_says(&outcome, "it has some of the program's data in it");
    let stored = fs::read(user.pack()).unwrap();
    for data in [&pin.to_le_bytes()[..4], word.as_bytes()] {
        assert!(!stored.windows(data.len()).any(|window| window == data));
    }
}

#[test]
fn flags_that_change_code_have_packs_of_their_own() {
    let user = User::warm();
    for flag in ["-XX:GCCardSizeInBytes=128", "-XX:-TightenCode"] {
        assert_eq!(recalled(&user.run(&[flag])), 0);
        assert!(recalled(&user.run(&[flag])) > 0);
    }
    assert_eq!(user.files().len(), 3);
}

#[test]
fn it_can_be_turned_off_moved_and_made_read_only() {
    let user = User::new();
    for flag in ["-Xshare:off", "-XX:-UseCache"] {
        assert_says(&user.run(&[flag]), "it is turned off");
    }
    user.run(&["-XX:+CacheReadOnly"]);
    user.run(&["-XX:CacheDirectory=chosen"]);
    assert!(!user.path("home").exists());

    let pack = fs::read_dir(user.path("chosen")).unwrap().next().unwrap().unwrap().path();
    let before = fs::read(&pack).unwrap();
    assert!(recalled(&user.run(&["-XX:CacheDirectory=chosen", "-XX:+CacheReadOnly", "-Dkind=Premium"])) > 0);
    assert_eq!(fs::read(&pack).unwrap(), before);
}

#[test]
fn a_run_with_an_agent_takes_nothing_from_it() {
    assert_says(&User::warm().run(&[&agents::option("Unsettling")]), "not used: an agent is loaded");
}

#[test]
fn what_others_can_write_is_not_used() {
    let user = User::warm();
    let pack = user.pack();
    for (path, private) in [(user.folder(), 0o700), (pack.clone(), 0o600)] {
        for others in [0o020, 0o002] {
            fs::set_permissions(&path, Permissions::from_mode(private | others)).unwrap();
            assert_says(&user.run(&["-XX:+CacheReadOnly"]), "others can write to it");
        }
        fs::set_permissions(&path, Permissions::from_mode(private)).unwrap();
    }
    // Only the superuser can give a file away.
    if chown(&pack, Some(65534), None).is_ok() {
        assert_says(&user.run(&[]), "it belongs to another user");
    }
}

#[test]
fn a_damaged_truncated_or_foreign_pack_is_replaced() {
    let user = User::warm();
    let (pack, other) = (user.pack(), User::new());
    let whole = fs::read(&pack).unwrap();
    other.run(&["-XX:GCCardSizeInBytes=128"]);
    let flipped = |from: usize| -> Vec<_> {
        whole.iter().enumerate().map(|(at, &byte)| byte ^ u8::from(at >= from && at % 7 == 0)).collect()
    };
    let half = whole.len() / 2;
    let foreign = [fs::read(other.pack()).unwrap(), source().into_bytes()];
    for bytes in [flipped(0), flipped(30), flipped(half), whole[..half].into(), Vec::new()].into_iter().chain(foreign) {
        fs::write(&pack, bytes).unwrap();
        assert_says(&user.run(&[]), "damaged");
        let mended = user.run(&[]);
        assert!(recalled(&mended) > 0 && !mended.stderr.contains("damaged"), "{mended}");
    }
}

#[test]
fn a_pipe_a_link_or_a_folder_in_a_packs_place_is_not_read() {
    let user = User::warm();
    let (pack, aside) = (user.pack(), user.path("aside"));
    fs::rename(&pack, &aside).unwrap();
    let before = fs::read(&aside).unwrap();
    let makers: [&dyn Fn(); 3] =
        [&|| _ = Command::new("mkfifo").arg(&pack).succeed(), &|| symlink(&aside, &pack).unwrap(), &|| {
            fs::create_dir(&pack).unwrap()
        }];
    for make in makers {
        _ = fs::remove_file(&pack);
        make();
        assert_eq!(recalled(&user.run(&[])), 0);
    }
    assert_eq!(fs::read(&aside).unwrap(), before);
}

#[test]
fn a_home_that_is_missing_or_cannot_be_written_costs_speed_only() {
    let user = User::new();
    for (home, said) in [("/nowhere", "there is no home folder"), ("/proc", "Nothing is kept")] {
        assert_says(&user.run_with(&[], |vm| _ = vm.env_remove("XDG_CACHE_HOME").env("HOME", home)), said);
    }
    assert!(!Path::new("/nowhere").exists());
}

/// A limit on the size of files fails a write as a full disk does.
#[test]
fn a_full_disk_leaves_nothing_behind() {
    let user = User::new();
    let mut vm = Jdk::current().command("prlimit");
    vm.env("XDG_CACHE_HOME", user.path("home")).current_dir(&user.0).arg("--fsize=2000").arg(support::executable());
    let outcome = vm.args(["-Xbatch", "-Xlog:cache:stderr", "-cp", "classes", "Ledger"]).succeed();
    assert_eq!(outcome.stdout, user.expected(&[], |_| {}));
    assert_says(&outcome, "Nothing is kept");
    assert_eq!(user.files(), [] as [PathBuf; 0]);
}

#[test]
fn a_kill_at_any_time_leaves_a_cache_that_works() {
    let user = User::new();
    for millis in (0..600).step_by(40) {
        let settle = format!("-XX:CacheSettleMillis={}", millis * 9 / 10);
        let mut vm = user.command(&[&settle, &format!("-Dstep={millis}")]);
        let mut child = vm.arg("60000").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(millis));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    assert!(!user.run(&[]).stderr.contains("damaged"));
    assert!(recalled(&user.run(&[])) > 0);
}

#[test]
fn what_a_kill_left_unfinished_is_not_read_and_goes_in_time() {
    let user = User::warm();
    let pack = user.pack();
    let unfinished = PathBuf::from(format!("{}abc.unfinished", pack.display()));
    fs::rename(&pack, &unfinished).unwrap();
    set_age(&unfinished, Duration::from_secs(3600));
    assert_eq!(recalled(&user.run(&[])), 0);
    assert_eq!(user.files(), [pack]);
}

#[test]
fn twenty_runs_may_write_at_once() {
    let user = User::new();
    let expected = user.expected(&[], |_| {});
    std::thread::scope(|scope| {
        (0..20).for_each(|_| _ = scope.spawn(|| assert_eq!(user.command(&[]).succeed().stdout, expected)));
    });
    let after = user.run(&[]);
    assert!(recalled(&after) > 0 && !after.stderr.contains("damaged") && user.files().len() == 1, "{after}");
}

#[test]
fn the_pack_that_was_used_longest_ago_goes_first() {
    let user = User::warm();
    let oldest = user.pack();
    set_age(&oldest, Duration::from_secs(60));
    user.run(&["-XX:GCCardSizeInBytes=128"]);
    let bytes = |user: &User| user.files().iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
    let limit = bytes(&user) * 5 / 4;
    user.run(&["-XX:GCCardSizeInBytes=256", &format!("-XX:CacheLimit={limit}")]);
    assert!(!oldest.exists() && user.files().len() == 2 && bytes(&user) <= limit);

    user.run(&["-XX:GCCardSizeInBytes=1024", "-XX:CacheLimit=2k"]);
    assert!(bytes(&user) <= 2048);
}

#[test]
fn a_run_that_lasts_saves_and_replaces_the_code_of_earlier_runs() {
    let user = User::warm();
    user.run(&["-Dkind=Premium"]);
    let outcome = user.command(&["-XX:CacheSettleMillis=300", "-Dkind=Premium"]).arg("3000").succeed();
    assert_says(&outcome, "The run has lasted");
    assert_eq!(outcome.stdout, user.expected(&["-Dkind=Premium"], |_| {}));
}

#[test]
fn one_command_shows_it_and_one_clears_it_and_nothing_else() {
    let user = User::warm();
    let notes = user.folder().join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    let shown = user.vm().arg("--show-cache").succeed().stdout;
    assert!(shown.contains("holds 1 pack") && shown.contains("Ledger"), "{shown}");
    assert!(user.vm().arg("--clear-cache").succeed().stdout.starts_with("Removed 1 pack"));
    assert_eq!(user.files(), [notes]);
}
