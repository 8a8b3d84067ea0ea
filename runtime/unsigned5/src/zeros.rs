//! Zero suppression: a run of tokens becomes one-byte commands, each followed by the tokens that it passes on.
//!
//! | command | meaning |
//! |---|---|
//! | 0 | all the rest of the record is passed on |
//! | 1 to 127 | a mask over the next 7 tokens, lowest bit first: 1 is a zero, 0 is passed on |
//! | 128 to 159 | 7 to 38 zeros |
//! | 160 to 190 | 7 to 37 tokens are passed on |
//!
//! A mask may reach past the end of the record, since the reader knows where to stop.

use crate::token::{Error, ONE_BYTE_VALUES, encode};

const COPY_REST: u32 = 0;
/// How many tokens a mask covers.
pub const MASK_TOKENS: usize = 7;
const FIRST_ZERO_RUN: u32 = 1 << MASK_TOKENS;
const FIRST_COPY_RUN: u32 = 160;
const MIN_RUN: usize = MASK_TOKENS;
/// The most zeros that one command stands for.
pub const MAX_ZERO_RUN: usize = MIN_RUN + (FIRST_COPY_RUN - FIRST_ZERO_RUN) as usize - 1;
const MAX_COPY_RUN: usize = MIN_RUN + (ONE_BYTE_VALUES - FIRST_COPY_RUN) as usize - 1;

/// What is left of a command: a bit for each token, set for a zero, below a leading 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan(u64);

impl Plan {
    /// Every token up to the end of the record is in the stream.
    pub(crate) const VERBATIM: Self = Self(0);
    /// A command comes next.
    pub(crate) const SPENT: Self = Self(1);

    pub(crate) fn of_command(command: u32) -> Result<Self, Error> {
        let run_end = |first: u32| 1 << (MIN_RUN as u32 + command - first);
        match command {
            COPY_REST => Ok(Self::VERBATIM),
            1..FIRST_ZERO_RUN => Ok(Self(1 << MASK_TOKENS | u64::from(command))),
            FIRST_ZERO_RUN..FIRST_COPY_RUN => Ok(Self(2 * run_end(FIRST_ZERO_RUN) - 1)),
            FIRST_COPY_RUN..ONE_BYTE_VALUES => Ok(Self(run_end(FIRST_COPY_RUN))),
            _ => Err(Error::UnknownCommand),
        }
    }

    /// Steps over one token, and says whether it is a suppressed zero.
    #[inline]
    pub(crate) fn take_zero(&mut self) -> bool {
        let zero = self.0 & 1 == 1;
        self.0 >>= 1;
        zero
    }
}

/// Appends a short series of commands and payloads that stands for `tokens`.
pub(crate) fn suppress(tokens: &[u32], bytes: &mut Vec<u8>) {
    let choices = cheapest_commands(tokens);
    let mut plan = Plan::SPENT;
    for (&token, choice) in tokens.iter().zip(&choices) {
        if plan == Plan::SPENT {
            encode(choice.command, bytes);
            plan = Plan::of_command(choice.command).expect("only known commands are chosen");
        }
        if !plan.take_zero() {
            encode(token, bytes);
        }
    }
}

/// The best command to start with at some token.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Choice {
    /// Bytes of commands, and of zeros passed on, from here to the end. Other tokens cost the same either way.
    cost: usize,
    command: u32,
}

/// Dynamic programming from the last token back. `COPY_REST` is always a candidate, which bounds growth to a byte.
fn cheapest_commands(tokens: &[u32]) -> Vec<Choice> {
    let mut best = vec![Choice::default(); tokens.len()];
    let (mut zeros_left, mut zero_run, mut other_run, mut mask) = (0, 0, 0, 0);
    for (start, &token) in tokens.iter().enumerate().rev() {
        let zero = token == 0;
        zeros_left += usize::from(zero);
        (zero_run, other_run) = if zero { (zero_run + 1, 0) } else { (0, other_run + 1) };
        mask = (mask << 1 | u32::from(zero)) % FIRST_ZERO_RUN;

        let covering =
            |len: usize, command| Choice { cost: 1 + best.get(start + len).map_or(0, |next| next.cost), command };
        let run = |len: usize, first: u32| (len >= MIN_RUN).then(|| covering(len, first + (len - MIN_RUN) as u32));
        let candidates = [
            (mask != 0).then(|| covering(MASK_TOKENS, mask)),
            run(zero_run.min(MAX_ZERO_RUN), FIRST_ZERO_RUN),
            run(other_run.min(MAX_COPY_RUN), FIRST_COPY_RUN),
        ];
        let copy_rest = Choice { cost: 1 + zeros_left, command: COPY_REST };
        best[start] = candidates.into_iter().flatten().fold(copy_rest, Choice::min);
    }
    best
}
