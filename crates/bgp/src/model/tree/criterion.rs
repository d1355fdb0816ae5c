//! How much a split gains, for numbers and for classes.

/// A measure of impurity, summed over rows, that is updated as rows cross a split one by one.
pub(super) trait Criterion {
    /// What is known of the rows that have crossed. It is passed by value to stay in registers.
    type Crossed: Copy + Default;

    /// Makes `rows` the current node, and gives its impurity: exactly 0 if it is pure.
    fn enter(&mut self, rows: &[u32]) -> f64;

    /// Moves one more of the node's rows across.
    fn cross(&mut self, crossed: Self::Crossed, row: u32) -> Self::Crossed;

    /// The fall in impurity from splitting off the `count` rows that have crossed, some but not all.
    fn gain(&self, crossed: Self::Crossed, count: usize) -> f64;

    /// Moves `rows` back, so that none has crossed.
    fn reset(&mut self, _rows: &[u32]) {}

    /// The current node's prediction, and its distance from the target on the node's `rows`.
    fn leaf(&self, rows: &[u32]) -> (f64, f64);
}

pub(super) struct SquaredError<'a> {
    scaled: &'a [f64],
    unit: f64,
    mean: f64,
    /// By row, the target less the node's mean.
    residuals: Vec<f64>,
    /// 1 / k, for each count k.
    inverses: Vec<f64>,
    /// 1 / k + 1 / (n − k), for each count k of the node's n rows.
    factors: Vec<f64>,
}

impl<'a> SquaredError<'a> {
    pub(super) fn new(scaled: &'a [f64], unit: f64) -> Self {
        let rows = scaled.len();
        let inverses = (0..rows + 1).map(|count| 1.0 / count as f64).collect();
        let (residuals, factors) = (vec![0.0; rows], Vec::with_capacity(rows + 1));
        Self { scaled, unit, mean: 0.0, residuals, inverses, factors }
    }
}

impl Criterion for SquaredError<'_> {
    /// The sum of the residuals.
    type Crossed = f64;

    fn enter(&mut self, rows: &[u32]) -> f64 {
        /// A spread below this share of the mean is rounding noise.
        const NOISE: f64 = 1e-14;
        let count = rows.len() as f64;
        // Summing differences from one row keeps a large offset from swamping them.
        let origin = self.scaled[rows[0] as usize];
        let offset = |row: u32| self.scaled[row as usize] - origin;
        let shift = rows.iter().map(|&row| offset(row)).sum::<f64>() / count;
        self.mean = origin + shift;
        let mut squares = 0.0;
        for &row in rows {
            let residual = offset(row) - shift;
            self.residuals[row as usize] = residual;
            squares += residual * residual;
        }
        let inverses = &self.inverses[..=rows.len()];
        self.factors.clear();
        self.factors.extend(inverses.iter().zip(inverses.iter().rev()).map(|(a, b)| a + b));
        if squares > count * (NOISE * self.mean).powi(2) { squares } else { 0.0 }
    }

    fn cross(&mut self, sum: f64, row: u32) -> f64 {
        sum + self.residuals[row as usize]
    }

    fn gain(&self, sum: f64, count: usize) -> f64 {
        sum * sum * self.factors[count]
    }

    fn leaf(&self, rows: &[u32]) -> (f64, f64) {
        let distance: f64 = rows.iter().map(|&row| self.residuals[row as usize].abs()).sum();
        (self.mean * self.unit, distance * self.unit)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Impurity {
    Gini,
    Entropy,
}

/// Both impurities follow from the sum, over classes, of one function of the class's count: its
/// square for Gini, and k ln k for entropy. One row changes one term.
pub(super) struct Classes<'a> {
    classes: &'a [usize],
    labels: &'a [u32],
    impurity: Impurity,
    /// That function, for each count.
    terms: Vec<f64>,
    /// By class, the rows in the node, and those of them that have crossed.
    totals: Vec<usize>,
    crossed: Vec<usize>,
    /// The classes in the node.
    present: Vec<usize>,
    rows: usize,
    sum: f64,
}

impl<'a> Classes<'a> {
    pub(super) fn new(classes: &'a [usize], labels: &'a [u32], impurity: Impurity) -> Self {
        let term = |count: f64| match impurity {
            Impurity::Gini => count * count,
            Impurity::Entropy => count * count.max(1.0).ln(),
        };
        let terms = (0..=classes.len()).map(|count| term(count as f64)).collect();
        let (totals, crossed) = (vec![0; labels.len()], vec![0; labels.len()]);
        let present = Vec::new();
        Self { classes, labels, impurity, terms, totals, crossed, present, rows: 0, sum: 0.0 }
    }

    fn impurity(&self, sum: f64, rows: usize) -> f64 {
        match self.impurity {
            Impurity::Gini => rows as f64 - sum / rows as f64,
            Impurity::Entropy => self.terms[rows] - sum,
        }
    }
}

impl Criterion for Classes<'_> {
    /// The sum over the rows that have crossed, and the change in the sum over the others.
    type Crossed = (f64, f64);

    fn enter(&mut self, rows: &[u32]) -> f64 {
        self.present.drain(..).for_each(|class| self.totals[class] = 0);
        for &row in rows {
            let class = self.classes[row as usize];
            if self.totals[class] == 0 {
                self.present.push(class);
            }
            self.totals[class] += 1;
        }
        self.rows = rows.len();
        self.sum = self.present.iter().map(|&class| self.terms[self.totals[class]]).sum();
        if self.present.len() > 1 { self.impurity(self.sum, self.rows) } else { 0.0 }
    }

    fn cross(&mut self, (sum, change): (f64, f64), row: u32) -> (f64, f64) {
        let class = self.classes[row as usize];
        let (over, behind) = (self.crossed[class], self.totals[class] - self.crossed[class]);
        self.crossed[class] += 1;
        let terms = &self.terms;
        (sum + (terms[over + 1] - terms[over]), change + (terms[behind - 1] - terms[behind]))
    }

    fn gain(&self, (sum, change): (f64, f64), count: usize) -> f64 {
        let rest = self.impurity(self.sum + change, self.rows - count);
        self.impurity(self.sum, self.rows) - self.impurity(sum, count) - rest
    }

    fn reset(&mut self, rows: &[u32]) {
        rows.iter().for_each(|&row| self.crossed[self.classes[row as usize]] = 0);
    }

    fn leaf(&self, rows: &[u32]) -> (f64, f64) {
        let mistakes = self.present.iter().map(|&class| (rows.len() - self.totals[class], class));
        let (mistakes, class) = mistakes.min().unwrap_or_default();
        (f64::from(self.labels[class]), mistakes as f64)
    }
}
