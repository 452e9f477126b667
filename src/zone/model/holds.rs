//! What keeps Argo CD from syncing by itself: a pause, and freezes.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::kube::Schedule;
use crate::text::Text;

/// The holds on an environment, or on a cluster's add-ons.
#[derive(Clone, Default)]
pub struct Holds {
    /// The reason for a pause.
    pub paused: Option<Text>,
    pub freezes: Vec<Freeze>,
}

#[derive(Clone)]
pub struct Freeze {
    /// The schedule as it is written, with one space between its fields.
    pub cron: Text,
    pub schedule: Schedule,
    pub duration: Duration,
    pub time_zone: TimeZone,
}

impl Holds {
    pub fn freeze_at(&self, now: Timestamp) -> Option<&Freeze> {
        self.freezes.iter().find(|freeze| freeze.is_on_at(now))
    }
}

impl Freeze {
    /// Like Argo CD, this goes by the time zone's present offset for all of the window.
    fn is_on_at(&self, now: Timestamp) -> bool {
        let now = self.time_zone.to_datetime(now);
        let earliest_start = now.saturating_sub(self.duration);
        self.schedule.fires_between(earliest_start, now)
    }

    /// As Go writes a duration, which has no unit for days.
    pub fn length(&self) -> String {
        match self.duration.as_secs() {
            seconds if seconds % 3600 == 0 => format!("{}h", seconds / 3600),
            seconds if seconds % 60 == 0 => format!("{}m", seconds / 60),
            seconds => format!("{seconds}s"),
        }
    }

    pub fn time_zone_name(&self) -> &str {
        self.time_zone.iana_name().unwrap_or("UTC")
    }
}

/// ``for 62h from `0 18 * * fri` in Europe/Paris``.
impl fmt::Display for Freeze {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (length, zone) = (self.length(), self.time_zone_name());
        write!(f, "for {length} from `{}` in {zone}", self.cron)
    }
}
