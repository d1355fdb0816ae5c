//! Reading a date, with or without a time.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, Timelike};

use super::number::Fault;

const CLEAR: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%d-%B-%y",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// Outside these years, the digits are likelier to be something else.
const YEARS: std::ops::RangeInclusive<i32> = 1600..=2200;

/// What comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

impl Order {
    /// The order that some of `cells` need, if none needs the other.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<Self> {
        let read = |order| cells.clone().filter(|cell| seconds(cell, Some(order)).is_ok()).count();
        match read(Self::DayFirst).cmp(&read(Self::MonthFirst)) {
            std::cmp::Ordering::Greater => Some(Self::DayFirst),
            std::cmp::Ordering::Less => Some(Self::MonthFirst),
            std::cmp::Ordering::Equal => None,
        }
    }
}

/// The seconds since 1970. A time without a zone is taken as UTC.
pub fn seconds(cell: &str, order: Option<Order>) -> Result<f64, Fault> {
    let under = |formats: &[&str]| formats.iter().find_map(|format| moment(cell, format));
    let is_compact = cell.len() == 8 && cell.bytes().all(|byte| byte.is_ascii_digit());
    let clear = if is_compact { under(&["%Y%m%d"]) } else { under(&CLEAR) };
    let month = || moment(&format!("{cell}-01"), CLEAR[0]);
    match (clear.or_else(month), order) {
        (Some(seconds), _) => Ok(seconds),
        (None, Some(Order::DayFirst)) => under(&DAY_FIRST).ok_or(Fault::NoDate),
        (None, Some(Order::MonthFirst)) => under(&MONTH_FIRST).ok_or(Fault::NoDate),
        (None, None) => match (under(&DAY_FIRST), under(&MONTH_FIRST)) {
            (None, None) => Err(Fault::NoDate),
            (Some(one), Some(other)) if one == other => Ok(one),
            _ => Err(Fault::AmbiguousDate),
        },
    }
}

fn moment(cell: &str, format: &str) -> Option<f64> {
    let (date, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
    YEARS.contains(&date.year()).then_some(())?;
    let midnight = date.and_time(NaiveTime::MIN).and_utc().timestamp() as f64;
    if rest.is_empty() {
        return Some(midnight);
    }
    let rest = rest.strip_prefix(['T', ' ', ','])?.trim_start();
    TIMES.iter().find_map(|format| {
        let (time, zone) = NaiveTime::parse_and_remainder(rest, format).ok()?;
        let offset = match zone.trim() {
            "" | "Z" | "UTC" => 0,
            zone => zone.parse::<chrono::FixedOffset>().ok()?.local_minus_utc(),
        };
        let whole = f64::from(time.num_seconds_from_midnight()) - f64::from(offset);
        Some(midnight + whole + f64::from(time.nanosecond()) / 1e9)
    })
}

/// The start of the day that holds these `seconds`, as in ISO 8601.
pub fn day_of(seconds: f64) -> String {
    DateTime::from_timestamp(seconds.floor() as i64, 0).unwrap_or_default().date_naive().to_string()
}
