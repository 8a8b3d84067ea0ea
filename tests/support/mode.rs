//! The modes that test programs run in. A mode's name is its parts, joined by hyphens; `docs/testing.md` lists them.

use std::fmt;

/// What `make test` runs.
const USUAL: &str = "xint,default,xcomp,deopt,stress128,stress256-xcomp,stress512-deopt,stress1024-failing,moving";

#[derive(Clone)]
pub struct Mode(String);

impl Mode {
    /// The modes that `MINIJVM_TEST_MODES` names, with commas between; without it, the usual ones.
    pub fn chosen() -> Vec<Mode> {
        let names = std::env::var("MINIJVM_TEST_MODES").unwrap_or(USUAL.into());
        names.split(',').map(Mode::named).collect()
    }

    pub fn named(name: &str) -> Mode {
        Mode(name.into())
    }

    /// Whether a part's name starts with `start`.
    pub fn has(&self, start: &str) -> bool {
        self.0.split('-').any(|part| part.starts_with(start))
    }

    pub fn options(&self, stress_every: &str) -> Vec<String> {
        let options = |part: &str| match part {
            "default" => String::new(),
            "xint" => "-Xint".into(),
            "xcomp" => "-Xcomp".into(),
            "deopt" => "-XX:+DeoptimizeALot".into(),
            "failing" => "-XX:InjectEvacuationFailureEvery=37".into(),
            "moving" => "-XX:+StressGCAtTransitions -XX:MaxTenuringThreshold=16 -XX:+ProtectFreeBlocks".into(),
            _ => {
                let card_size = part.strip_prefix("stress").unwrap_or_else(|| panic!("no mode has the part {part:?}"));
                format!("-XX:+VerifyAfterGC -XX:StressGCEvery={stress_every} -XX:GCCardSizeInBytes={card_size}")
            }
        };
        let words = |part| match part {
            "agent" => vec![super::agents::option("Unsettling")],
            _ => options(part).split_whitespace().map(String::from).collect(),
        };
        self.0.split('-').flat_map(words).collect()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
