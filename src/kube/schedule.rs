//! Cron schedules, as Argo CD reads those of sync windows.
//!
//! That is a narrow dialect: five fields, no `@daily`, no `L` or `#`, and no 7 for Sunday. One
//! schedule outside it stops every sync of its AppProject, by hand too.

use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime};

/// The times at which something starts.
#[derive(Clone)]
pub struct Schedule {
    minutes: Values,
    hours: Values,
    days: Values,
    months: Values,
    weekdays: Values,
}

/// What one field selects.
#[derive(Clone, Default)]
struct Values {
    bits: u64,
    /// Whether it is written as `*`, which matters for the two fields of days.
    is_any: bool,
}

/// One of the five fields.
struct Field {
    name: &'static str,
    range: RangeInclusive<i8>,
    /// The names of the values, from the first.
    words: &'static [&'static str],
}

const MINUTE: Field = Field {
    name: "minute",
    range: 0..=59,
    words: &[],
};
const HOUR: Field = Field {
    name: "hour",
    range: 0..=23,
    words: &[],
};
const DAY: Field = Field {
    name: "day of the month",
    range: 1..=31,
    words: &[],
};
const MONTH: Field = Field {
    name: "month",
    range: 1..=12,
    words: &[
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ],
};
const WEEKDAY: Field = Field {
    name: "day of the week",
    range: 0..=6,
    words: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
};

/// A year that has every date.
const LEAP_YEAR: i16 = 2000;

impl Schedule {
    /// The error says what is wrong with the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let fields = Vec::from_iter(text.split_whitespace());
        let [minutes, hours, days, months, weekdays] = fields[..] else {
            return Err(format!("it needs 5 fields, and has {}", fields.len()));
        };
        let schedule = Self {
            minutes: MINUTE.parse(minutes)?,
            hours: HOUR.parse(hours)?,
            days: DAY.parse(days)?,
            months: MONTH.parse(months)?,
            weekdays: WEEKDAY.parse(weekdays)?,
        };

        if !schedule.has_a_date() {
            return Err("it names no real date, and Argo CD would freeze for ever".to_owned());
        }
        Ok(schedule)
    }

    /// Whether it has a time after `start`, and not after `end`.
    pub fn fires_between(&self, start: DateTime, end: DateTime) -> bool {
        let mut date = start.date();
        while date <= end.date() {
            if self.includes(date) && self.times_on(date).any(|time| start < time && time <= end) {
                return true;
            }
            let Ok(next) = date.tomorrow() else {
                break;
            };
            date = next;
        }
        false
    }

    fn has_a_date(&self) -> bool {
        let is_real = |month, day| Date::new(LEAP_YEAR, month, day).is_ok();
        let mut months = self.months.iter();
        !self.weekdays.is_any || months.any(|month| self.days.iter().any(|day| is_real(month, day)))
    }

    /// Where both fields of days are narrowed, either is enough.
    fn includes(&self, date: Date) -> bool {
        let by_month = self.days.has(date.day());
        let by_week = self.weekdays.has(date.weekday().to_sunday_zero_offset());
        let is_day = if self.days.is_any || self.weekdays.is_any {
            by_month && by_week
        } else {
            by_month || by_week
        };
        is_day && self.months.has(date.month())
    }

    fn times_on(&self, date: Date) -> impl Iterator<Item = DateTime> {
        self.hours.iter().flat_map(move |hour| {
            let minutes = self.minutes.iter();
            minutes.map(move |minute| date.at(hour, minute, 0, 0))
        })
    }
}

impl Values {
    fn has(&self, value: i8) -> bool {
        self.bits & (1 << value) != 0
    }

    fn iter(&self) -> impl Iterator<Item = i8> {
        MINUTE.range.filter(|value| self.has(*value))
    }
}

impl Field {
    fn parse(&self, text: &str) -> Result<Values, String> {
        let mut values = Values::default();
        for item in text.split(',') {
            if self.add(item, &mut values).is_none() {
                let (name, item) = (self.name, item.escape_debug());
                let (first, last) = (self.range.start(), self.range.end());
                return Err(format!(
                    "`{item}` is no {name}, nor a rising range within {first} to {last}"
                ));
            }
        }
        Ok(values)
    }

    /// Adds an item such as `5`, `mon-fri` or `*/15`. `None` if it is malformed.
    fn add(&self, item: &str, values: &mut Values) -> Option<()> {
        let (range, step) = match item.split_once('/') {
            Some((range, step)) => (range, Some(step.parse::<u16>().ok()?)),
            None => (item, None),
        };
        let is_any = matches!(range, "*" | "?");
        let (first, last) = match range.split_once('-') {
            _ if is_any => (*self.range.start(), *self.range.end()),
            Some((first, last)) => (self.value(first)?, self.value(last)?),
            None if step.is_some() => (self.value(range)?, *self.range.end()),
            None => (self.value(range)?, self.value(range)?),
        };
        let step = step.unwrap_or(1);
        if first > last || step == 0 {
            return None;
        }

        values.is_any |= is_any && step == 1;
        for value in (first..=last).step_by(step.into()) {
            values.bits |= 1 << value;
        }
        Some(())
    }

    fn value(&self, text: &str) -> Option<i8> {
        let mut named = self.range.clone().zip(self.words);
        match named.find(|(_, word)| word.eq_ignore_ascii_case(text)) {
            Some((value, _)) => Some(value),
            None => text.parse().ok().filter(|value| self.range.contains(value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    /// The days of January 2027, which starts on a Friday, on which the schedule fires.
    fn days_of_january(text: &str) -> Vec<i8> {
        let schedule = Schedule::parse(text).unwrap();
        let fires_on = |day: &i8| {
            let day = date(2027, 1, *day);
            schedule.fires_between(day.at(0, 0, 0, 0), day.at(23, 59, 0, 0))
        };
        (1..=31).filter(fires_on).collect()
    }

    #[test]
    fn a_day_of_the_month_and_one_of_the_week_add_up() {
        assert_eq!(days_of_january("0 18 * * FRI"), [1, 8, 15, 22, 29]);
        assert_eq!(days_of_january("0 18 13 * 5"), [1, 8, 13, 15, 22, 29]);
        assert_eq!(days_of_january("0 18 20/5 jan-mar ?"), [20, 25, 30]);
        assert_eq!(days_of_january("0 18 * 2 *"), [0; 0]);
    }

    #[test]
    fn no_text_makes_it_panic() {
        let pieces = [
            "*", "?", "-", "/", ",", "0", "7", "31", "64", "999", "mon", "é", " ", " ", " ",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut valid = 0;
        for _ in 0..5000 {
            let field = String::from_iter(
                (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]),
            );
            let mut fields = ["*"; 5];
            fields[random.usize(..5)] = &field;
            if let Ok(schedule) = Schedule::parse(&fields.join(" ")) {
                let (start, end) = (date(2024, 1, 1).into(), date(2025, 1, 1).into());
                assert!(schedule.fires_between(start, end), "{fields:?}");
                valid += 1;
            }
        }
        assert!(valid > 100);
    }
}
