//! Named values that cross to and from Python and files, and the checks that give them types.

use std::borrow::Cow;
use std::fmt::{self, Display};

use crate::data::Symbol;
use crate::error::Error;

pub type Checked<T> = Result<T, Invalid>;

/// A fault in what the caller passed.
#[derive(Debug)]
pub enum Invalid {
    Value(String),
    Type(String),
    /// The complaint follows "row 3 of X".
    Row {
        row: usize,
        complaint: String,
    },
    /// No verdict: the work of judging it was stopped, or ran out of memory.
    Unfinished(Error),
}

impl From<Error> for Invalid {
    fn from(error: Error) -> Self {
        Self::Unfinished(error)
    }
}

/// Numbers in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    None,
    Bool(bool),
    Integer(i64),
    /// Also an integer that is too large for `i64`.
    Real(f64),
    /// Code points, since Python's text may hold lone surrogates.
    Text(Vec<Symbol>),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
    Array(Array),
    Integers(Vec<i64>),
    /// How Python shows a value of any other type. No parameter accepts it.
    Other(String),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Real(real) => Some(real),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<String> {
        let Self::Text(symbols) = self else { return None };
        let character = |&symbol| char::from_u32(symbol).unwrap_or(char::REPLACEMENT_CHARACTER);
        Some(symbols.iter().map(character).collect())
    }

    /// A number, an array, or nested lists of equal lengths. True and False are 1 and 0.
    pub fn array(&self) -> Option<Array> {
        Some(match self {
            Self::Array(array) => array.clone(),
            Self::Integers(all) => {
                Array { shape: vec![all.len()], values: all.iter().map(|&n| n as f64).collect() }
            }
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::array).collect::<Option<_>>()?;
                let inner = items.first().map_or(&[][..], |first| &first.shape);
                items.iter().all(|item| item.shape == inner).then(|| Array {
                    shape: [&[items.len()], inner].concat(),
                    values: items.iter().flat_map(|item| &item.values).copied().collect(),
                })?
            }
            Self::Bool(flag) => Array { shape: vec![], values: vec![f64::from(*flag)] },
            _ => Array { shape: vec![], values: vec![self.number()?] },
        })
    }
}

/// As Python would write it.
impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => write!(out, "None"),
            Self::Bool(flag) => write!(out, "{}", if *flag { "True" } else { "False" }),
            Self::Integer(integer) => write!(out, "{integer}"),
            Self::Real(real) if real.is_nan() => write!(out, "nan"),
            Self::Real(real) => write!(out, "{real:?}"),
            Self::Text(_) => write!(out, "'{}'", self.text().unwrap_or_default()),
            Self::Bytes(bytes) => write!(out, "b'{}'", bytes.escape_ascii()),
            Self::List(items) if items.len() <= 8 => {
                write!(out, "({})", Vec::from_iter(items.iter().map(Self::to_string)).join(", "))
            }
            Self::Array(Array { values, .. }) if values.len() <= 8 => write!(out, "{values:?}"),
            Self::List(items) => write!(out, "a list of {} items", items.len()),
            Self::Map(_) => write!(out, "a dict"),
            Self::Array(_) | Self::Integers(_) => write!(out, "an array"),
            Self::Other(shown) => write!(out, "{shown}"),
        }
    }
}

impl From<f64> for Value {
    fn from(real: f64) -> Self {
        Self::Real(real)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Integer(count as i64)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.chars().map(Symbol::from).collect())
    }
}

impl From<Vec<f64>> for Value {
    fn from(values: Vec<f64>) -> Self {
        Self::Array(Array { shape: vec![values.len()], values })
    }
}

impl From<Vec<i64>> for Value {
    fn from(integers: Vec<i64>) -> Self {
        Self::Integers(integers)
    }
}

/// Each getter gives `None` for a parameter that is absent or `None`.
#[derive(Clone, Debug, Default)]
pub struct Params(Vec<(Cow<'static, str>, Value)>);

impl Params {
    /// Sets or replaces one parameter.
    pub fn with(mut self, name: impl Into<Cow<'static, str>>, value: impl Into<Value>) -> Self {
        let name = name.into();
        self.0.retain(|(other, _)| *other != name);
        self.0.push((name, value.into()));
        self
    }

    /// Sets or replaces every parameter of `changes`.
    pub fn updated(self, changes: &Self) -> Self {
        changes
            .0
            .iter()
            .fold(self, |params, (name, value)| params.with(name.clone(), value.clone()))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|&(own, value)| own == name && *value != Value::None).map(|found| found.1)
    }

    /// The parameter as `convert` reads it, or a complaint that it must be `expected`.
    pub fn typed<'a, T>(
        &'a self,
        name: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Checked<Option<T>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let complaint = || Invalid::Type(format!("{name} must be {expected}, not {value}"));
        convert(value).map(Some).ok_or_else(complaint)
    }

    /// False unless given.
    pub fn flag(&self, name: &str) -> Checked<bool> {
        let flag = |value: &Value| if let Value::Bool(flag) = *value { Some(flag) } else { None };
        Ok(self.typed(name, "True or False", flag)?.unwrap_or(false))
    }

    /// Any number, which may be NaN or infinite.
    pub fn number(&self, name: &str) -> Checked<Option<f64>> {
        self.typed(name, "a number", Value::number)
    }

    /// A float is refused even if it is whole, since it may mean a share.
    pub fn integer(&self, name: &str, least: usize) -> Checked<Option<usize>> {
        let integer = self.typed(name, "an integer", |value| match *value {
            Value::Integer(integer) => Some(integer),
            Value::Real(huge) if huge.abs() >= i64::MAX as f64 && huge.is_finite() => {
                Some(huge as i64)
            }
            _ => None,
        })?;
        match integer {
            Some(integer) if integer < least as i64 => {
                Err(Invalid::Value(format!("{name} must be at least {least}, not {integer}")))
            }
            _ => Ok(integer.map(|integer| integer as usize)),
        }
    }

    pub fn text(&self, name: &str) -> Checked<Option<String>> {
        self.typed(name, "a str", Value::text)
    }

    pub fn choice<'a>(&self, name: &str, choices: &[&'a str]) -> Checked<Option<&'a str>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let text = value.text();
        let chosen = choices.iter().copied().find(|&choice| Some(choice) == text.as_deref());
        chosen.map(Some).ok_or_else(|| {
            Invalid::Value(format!("{name} must be \"{}\", not {value}", choices.join("\" or \"")))
        })
    }

    pub fn array(&self, name: &str) -> Checked<Option<Array>> {
        self.typed(name, "an array of numbers", Value::array)
    }

    pub fn integers(&self, name: &str) -> Checked<Option<&[i64]>> {
        self.typed(name, "an array of integers", |value| match value {
            Value::Integers(integers) => Some(&integers[..]),
            _ => None,
        })
    }

    /// An array of one number for each feature.
    pub fn vector(&self, name: &str) -> Checked<Option<Vec<f64>>> {
        match self.array(name)? {
            Some(Array { shape, .. }) if shape.len() != 1 => Err(Invalid::Value(format!(
                "{name} must hold one number for each feature, but has shape {shape:?}"
            ))),
            array => Ok(array.map(|array| array.values)),
        }
    }
}
