//! Where a variable's values come from.

/// How a variable is read from a table, and what it was like in the rows that were fitted.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
#[non_exhaustive]
pub struct Input {
    /// How cells become numbers.
    pub reading: Reading,
    /// The least and the greatest value that was fitted.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub range: Option<[f64; 2]>,
    /// The unit that the table gave.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub unit: Option<String>,
}

/// How the cells of a column become a variable.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Reading {
    /// The number in the column of the variable's name.
    #[default]
    Number,
    /// 1 where the column of the variable's name says true or yes, and 0 for false or no.
    Boolean,
    /// 1 where a column holds one category, and 0 where it holds another.
    Category {
        /// The column's name.
        column: String,
        /// The category.
        label: String,
    },
    /// The days from an origin to the date in a column.
    Days {
        /// The column's name.
        column: String,
        /// A date, and perhaps a time in UTC, as in ISO 8601.
        origin: String,
    },
}

impl Reading {
    /// The column that a variable called `name` is read from.
    pub fn column<'a>(&'a self, name: &'a str) -> &'a str {
        match self {
            Self::Number | Self::Boolean => name,
            Self::Category { column, .. } | Self::Days { column, .. } => column,
        }
    }

    /// What the variable is, in words, unless it is just its column's number.
    pub fn meaning(&self) -> Option<String> {
        match self {
            Self::Number => None,
            Self::Boolean => Some("1 for true or yes, and 0 for false or no".to_owned()),
            Self::Category { column, label } => {
                Some(format!("1 where {column:?} is {label:?}, and else 0"))
            }
            Self::Days { column, origin } => {
                Some(format!("{column:?} in days since {}", origin.escape_debug()))
            }
        }
    }
}
