//! Predicting a figure from its recent values.

/// A decaying average, with the spread of its samples.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub average: f64,
    deviation: f64,
    pub sampled: bool,
}

impl Estimate {
    pub fn guess(average: f64) -> Estimate {
        Estimate { average, deviation: 0.0, sampled: false }
    }

    pub fn add(&mut self, sample: f64) {
        const WEIGHT: f64 = 0.3;
        if !std::mem::replace(&mut self.sampled, true) {
            self.average = sample;
        }
        self.deviation += WEIGHT * ((sample - self.average).abs() - self.deviation);
        self.average += WEIGHT * (sample - self.average);
    }

    /// Adds a time, which is far too long if the system ran something else meanwhile. A lasting rise still shows soon.
    pub fn add_time(&mut self, sample: f64) {
        self.add(sample.min(2.0 * self.average));
    }

    /// A cautious prediction.
    pub fn high(self) -> f64 {
        self.average + self.deviation
    }
}
