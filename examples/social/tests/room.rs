//! The whole example, in virtual time.

use std::time::Duration;

use forerun_lab::Link;
use forerun_social::{Room, Settings, TOLERANCE};

#[test]
fn a_viewer_of_nineteen_people_gets_under_25_kb_a_second_at_3_mm() {
    let settings = Settings::new(TOLERANCE).unwrap();
    let report = Room { users: 20, duration: Duration::from_secs(4), link: Link::default(), settings }.run().unwrap();
    assert!(report.rates[0] < 25_000.0 && report.errors[0] < 0.003 && report.errors[1] < 0.012, "{report}");
}
