//! The functions that formulas are made of.

use std::fmt;
use std::sync::Arc;

/// Below this magnitude, the paper's division and logarithm give a fixed value.
const PROTECTION: f64 = 1e-6;

type Kernel = dyn Fn(&[&[f64]], &mut [f64]) + Send + Sync;

/// A named function of numbers. It must give the same result whenever it has the same arguments.
///
/// ```
/// use bgp::regression::Operator;
///
/// let mut operators = Operator::paper();
/// operators.push(Operator::binary("hypot", f64::hypot));
/// operators.push(Operator::new("pi", |[]| std::f64::consts::PI));
/// operators.push(Operator::new("if_positive", |[a, b, c]| if a > 0.0 { b } else { c }));
/// ```
#[derive(Clone)]
pub struct Operator {
    name: Arc<str>,
    arity: usize,
    kernel: Arc<Kernel>,
}

impl Operator {
    /// A function of `N` arguments. With none, it is a constant, and a terminal.
    pub fn new<const N: usize>(
        name: &str,
        function: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        let kernel = move |arguments: &[&[f64]], outputs: &mut [f64]| {
            let arguments: [&[f64]; N] = std::array::from_fn(|at| &arguments[at][..outputs.len()]);
            for (row, output) in outputs.iter_mut().enumerate() {
                *output = function(arguments.map(|argument| argument[row]));
            }
        };
        Self { name: name.into(), arity: N, kernel: Arc::new(kernel) }
    }

    /// A function of one argument.
    pub fn unary(name: &str, function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::new(name, move |[a]| function(a))
    }

    /// A function of two arguments. It is printed between them if its name has no letter or digit.
    pub fn binary(name: &str, function: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::new(name, move |[a, b]| function(a, b))
    }

    /// The paper's nine: `+`, `-`, `*`, `pdiv`, `plog`, `exp`, `sin`, `cos` and negation.
    ///
    /// The two protected ones have names of their own, so that a printed formula hides nothing.
    /// `pdiv(a, b)` is 1 when |b| < 10⁻⁶. `plog(a)` is ln |a|, and 0 when |a| < 10⁻⁶.
    pub fn paper() -> Vec<Self> {
        vec![
            Self::binary("+", |a, b| a + b),
            Self::binary("-", |a, b| a - b),
            Self::binary("*", |a, b| a * b),
            Self::binary("pdiv", |a, b| if b.abs() < PROTECTION { 1.0 } else { a / b }),
            Self::unary("plog", |a| if a.abs() < PROTECTION { 0.0 } else { a.abs().ln() }),
            Self::unary("exp", f64::exp),
            Self::unary("sin", f64::sin),
            Self::unary("cos", f64::cos),
            Self::unary("-", |a| -a),
        ]
    }

    /// The name that it is printed by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of its arguments.
    pub fn arity(&self) -> usize {
        self.arity
    }

    /// Fills `outputs`, given a slice as long for each argument.
    pub(super) fn apply(&self, arguments: &[&[f64]], outputs: &mut [f64]) {
        (self.kernel)(arguments, outputs);
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}/{}", self.name, self.arity)
    }
}
