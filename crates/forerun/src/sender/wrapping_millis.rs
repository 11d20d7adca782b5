//! A time in four bytes, for what a server keeps for every entity of every viewer.

use crate::values::Time;

/// The low bits of a time in milliseconds. One that is over 24 days old reads as later than it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WrappingMillis(pub u32);

impl WrappingMillis {
    pub fn of(time: Time) -> Self {
        Self(time.nearest_millis() as u32)
    }

    /// Negative if `earlier` is later.
    pub fn millis_since(self, earlier: Self) -> i32 {
        self.0.wrapping_sub(earlier.0) as i32
    }
}

#[test]
fn keeps_its_time_across_a_wrap_and_before_the_origin() {
    for around_ms in [0, 1 << 31, 1 << 32, -(1 << 31), 1 << 45] {
        let [before, after] = [-700, 900].map(|ms| Time::from_millis(around_ms + ms));
        assert_eq!(WrappingMillis::of(after).millis_since(WrappingMillis::of(before)), 1600);
        assert_eq!(WrappingMillis::of(before).millis_since(WrappingMillis::of(after)), -1600);
    }
}
