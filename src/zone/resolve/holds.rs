//! `paused` and `freeze`. They add up over the levels, so that no nearer one can lift them.

use std::time::Duration;

use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::layers::Layers;
use super::values::INVALID_SETTING;
use crate::kube::Schedule;
use crate::text::{Finding, Findings, Span, Text, code, nearest};
use crate::zone::model::{Freeze, Holds};
use crate::zone::spec::{self, Settings};

code! {
    INVALID_FREEZE {
        name: "invalid-freeze",
        severity: Error,
        waivable: false,
        finds: "A `freeze` has a schedule, a duration or a time zone that Argo CD would refuse or \
                misread.",
        why: "With a bad schedule or duration Argo CD syncs nothing, even by hand. For an unknown \
              time zone it silently takes UTC.",
        example: "
            # zone.yaml
            freeze: [{ schedule: 0 18 * * 7, duration: 12h }]
        ",
        fix: "Write it as `{schedule: \"0 18 * * fri\", duration: 62h, timeZone: Europe/Paris}`.",
    }
}

const SHORTEST: Duration = Duration::from_secs(60);
const LONGEST: Duration = Duration::from_secs(366 * 24 * 60 * 60);

/// How the names of time zones start. Argo CD's image leaves out the legacy ones, such as
/// `US/Eastern`.
const AREAS: [&str; 11] = [
    "Africa/",
    "America/",
    "Antarctica/",
    "Arctic/",
    "Asia/",
    "Atlantic/",
    "Australia/",
    "Etc/",
    "Europe/",
    "Indian/",
    "Pacific/",
];

/// Of several reasons for a pause, the farthest level's is given.
pub fn resolve(settings: &Layers<Settings>, findings: &mut Findings) -> Holds {
    resolve_some(settings, |_| true, findings)
}

/// Only the holds that are written at a place that `counts`.
pub fn resolve_some(
    settings: &Layers<Settings>,
    counts: impl Fn(&Span) -> bool,
    findings: &mut Findings,
) -> Holds {
    let mut holds = Holds::default();
    for level in settings.iter() {
        if let Some(reason) = &level.paused
            && counts(&reason.span)
        {
            findings.ok_or_report(check_reason(reason));
            holds.paused.get_or_insert_with(|| reason.clone());
        }
        for window in &level.freeze {
            if counts(&window.schedule.span) {
                holds.freezes.extend(freeze(window, findings));
            }
        }
    }
    holds
}

fn check_reason(reason: &Text) -> Result<(), Finding> {
    let is_a_switch = ["true", "false", "yes", "no", "on", "off"]
        .iter()
        .any(|word| reason.eq_ignore_ascii_case(word));
    if is_a_switch || reason.trim().is_empty() {
        return Err(INVALID_SETTING
            .finding("`paused` takes a reason, and is no switch")
            .at(&reason.span)
            .hint("say why, for whoever finds it paused; to resume, remove the line"));
    }
    Ok(())
}

fn freeze(spec: &spec::Freeze, findings: &mut Findings) -> Option<Freeze> {
    let schedule = findings.ok_or_report(schedule(&spec.schedule));
    let duration = findings.ok_or_report(duration(&spec.duration));
    let time_zone = findings.ok_or_report(spec.time_zone.as_ref().map(time_zone).transpose());

    let fields = Vec::from_iter(spec.schedule.split_whitespace());
    Some(Freeze {
        cron: spec.schedule.derive(fields.join(" ")),
        schedule: schedule?,
        duration: duration?,
        time_zone: time_zone?.unwrap_or(TimeZone::UTC),
    })
}

fn schedule(text: &Text) -> Result<Schedule, Finding> {
    Schedule::parse(text).map_err(|fault| {
        INVALID_FREEZE
            .finding(format!("invalid schedule: {fault}"))
            .at(&text.span)
            .hint("write minute, hour, day, month and weekday in quotes, as \"0 18 * * fri\"; Sunday is 0")
    })
}

fn duration(text: &Text) -> Result<Duration, Finding> {
    // To humantime, `30M` is thirty months.
    match humantime::parse_duration(text) {
        Ok(duration) if (SHORTEST..=LONGEST).contains(&duration) && !text.contains('M') => {
            Ok(duration)
        }
        _ => Err(INVALID_FREEZE
            .finding("invalid duration")
            .at(&text.span)
            .hint("write from a minute to a year, as `90m`, `62h` or `14d`")),
    }
}

fn time_zone(text: &Text) -> Result<TimeZone, Finding> {
    let is_current = |name: &str| name == "UTC" || AREAS.iter().any(|area| name.starts_with(area));
    let database = TimeZoneDatabase::bundled();
    if let Ok(zone) = database.get(text)
        && zone.iana_name().is_some_and(is_current)
    {
        return Ok(zone);
    }

    let mut known = Vec::from_iter(database.available().map(|name| name.to_string()));
    known.retain(|name| is_current(name));
    let hint = match nearest(text, known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "write `UTC`, or an area and a city, as `Europe/Paris`".to_owned(),
    };
    let unknown = INVALID_FREEZE.finding(format!("unknown time zone `{}`", text.escape_debug()));
    Err(unknown.at(&text.span).hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::zone::spec::from_yaml;

    #[test]
    fn a_freeze_follows_the_clocks_of_its_time_zone() {
        let levels: Vec<Settings> = from_yaml(
            "[freeze: [{schedule: 0 18 * * fri, duration: 62h, timeZone: europe/paris}]]",
        );
        let holds = resolve(&Layers::new(&levels), &mut Findings::default());
        let is_frozen = |time: &str| holds.freeze_at(time.parse().unwrap()).is_some();

        assert_eq!(holds.freezes[0].time_zone_name(), "Europe/Paris");
        assert!(!is_frozen("2027-01-08T16:59:00Z"));
        assert!(is_frozen("2027-01-08T17:01:00Z"));
        assert!(is_frozen("2027-01-11T06:59:00Z"));
        assert!(!is_frozen("2027-01-11T07:01:00Z"));
        assert!(is_frozen("2027-07-09T16:01:00Z"));
    }
}
