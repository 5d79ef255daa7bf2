//! Non-negative least squares on sparse columns, by the active-set method of Lawson and Hanson.

/// The rows and values of a column that are not zero.
pub type Column = Vec<(usize, f64)>;

/// The coefficients, none negative, that bring the columns closest to `target` under these row weights.
pub fn solve(columns: &[&Column], target: &[f64], weights: &[f64]) -> Vec<f64> {
    let mut solver = Solver::new(columns, target, weights);
    let mut refused = vec![false; columns.len()];
    for _ in 0..3 * columns.len() {
        let Some(next) = solver.steepest(&refused) else { break };
        solver.admit(next);
        // A column that only rounding made attractive leaves at once, and would return for ever.
        refused[next] = !solver.active.iter().any(|entry| entry.column == next);
    }
    solver.coefficients()
}

pub fn residuals(columns: &[&Column], coefficients: &[f64], target: &[f64]) -> Vec<f64> {
    let mut residuals = target.to_vec();
    for (column, coefficient) in columns.iter().zip(coefficients).filter(|(_, coefficient)| **coefficient > 0.0) {
        column.iter().for_each(|&(row, value)| residuals[row] -= coefficient * value);
    }
    residuals
}

struct Solver<'a> {
    columns: &'a [&'a Column],
    weights: &'a [f64],
    /// Each column's product with the target, and its length.
    moments: Vec<f64>,
    lengths: Vec<f64>,
    tolerance: f64,
    active: Vec<Active>,
    /// The Cholesky factor of the products of the first active columns.
    factor: Vec<Vec<f64>>,
}

struct Active {
    column: usize,
    coefficient: f64,
    /// Its product with every column.
    products: Vec<f64>,
}

impl<'a> Solver<'a> {
    fn new(columns: &'a [&'a Column], target: &[f64], weights: &'a [f64]) -> Self {
        let length = |column: &&Column| column.iter().map(|&(row, x)| weights[row] * x * x).sum::<f64>().sqrt();
        Self {
            columns,
            weights,
            moments: products(columns, target, weights),
            lengths: columns.iter().map(length).collect(),
            tolerance: 1e-5 * target.iter().zip(weights).map(|(y, weight)| weight * y * y).sum::<f64>().sqrt(),
            active: Vec::new(),
            factor: Vec::new(),
        }
    }

    /// The column that would lower the error fastest.
    fn steepest(&self, refused: &[bool]) -> Option<usize> {
        let mut slopes = self.moments.clone();
        for entry in &self.active {
            slopes.iter_mut().zip(&entry.products).for_each(|(slope, product)| *slope -= entry.coefficient * product);
        }
        let open = (0..slopes.len()).filter(|&column| !refused[column] && self.lengths[column] > 0.0);
        let scaled = open.map(|column| (slopes[column] / self.lengths[column], column));
        scaled.filter(|(slope, _)| *slope > self.tolerance).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    /// Adds a column, then moves towards the unconstrained solution, dropping the columns that reach zero.
    fn admit(&mut self, column: usize) {
        let mut dense = vec![0.0; self.weights.len()];
        self.columns[column].iter().for_each(|&(row, value)| dense[row] = value);
        self.active.push(Active { column, coefficient: 0.0, products: products(self.columns, &dense, self.weights) });
        loop {
            let goal = self.unconstrained();
            let limits = self.active.iter().zip(&goal).enumerate().filter(|(_, (_, goal))| **goal <= 0.0);
            let first_zero = limits
                .map(|(at, (entry, goal))| (entry.coefficient / (entry.coefficient - goal).max(f64::MIN_POSITIVE), at))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            let step = first_zero.map_or(1.0, |(step, _)| step);
            for (entry, goal) in self.active.iter_mut().zip(goal) {
                entry.coefficient = (entry.coefficient + step * (goal - entry.coefficient)).max(0.0);
            }
            let Some((_, at)) = first_zero else { return };
            self.active.remove(at);
            self.factor.truncate(at);
        }
    }

    fn unconstrained(&mut self) -> Vec<f64> {
        for entry in &self.active[self.factor.len()..] {
            let mut row = self.forward(|earlier| entry.products[earlier.column]);
            let square = entry.products[entry.column];
            // The floor keeps a column that others nearly add up to from dividing by zero.
            row.push((square - row.iter().map(|x| x * x).sum::<f64>()).max(1e-12 * square).sqrt());
            self.factor.push(row);
        }
        let mut solution = self.forward(|entry| self.moments[entry.column]);
        for (at, row) in self.factor.iter().enumerate().rev() {
            let solved = solution[at] / row[at];
            solution[at] = solved;
            solution[..at].iter_mut().zip(row).for_each(|(value, factor)| *value -= factor * solved);
        }
        solution
    }

    /// Solves the lower triangle for the right-hand side that `side` gives.
    fn forward(&self, side: impl Fn(&Active) -> f64) -> Vec<f64> {
        let mut solved: Vec<f64> = Vec::new();
        for (row, entry) in self.factor.iter().zip(&self.active) {
            let known: f64 = row.iter().zip(&solved).map(|(factor, value)| factor * value).sum();
            solved.push((side(entry) - known) / row[solved.len()]);
        }
        solved
    }

    fn coefficients(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.columns.len()];
        self.active.iter().for_each(|entry| coefficients[entry.column] = entry.coefficient);
        coefficients
    }
}

fn products(columns: &[&Column], dense: &[f64], weights: &[f64]) -> Vec<f64> {
    columns.iter().map(|column| column.iter().map(|&(row, x)| weights[row] * x * dense[row]).sum()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// These conditions hold at the optimum and nowhere else.
        #[test]
        fn no_allowed_step_lowers_the_error(
            matrix in vec(vec(-2..4, 8), 1..14), target in vec(-9.0..9.0, 8), weights in vec(0.1..3.0, 8),
        ) {
            let sparse = |column: &Vec<i32>| column.iter().map(|&x| f64::from(x)).enumerate().collect();
            let owned: Vec<Column> = matrix.iter().map(sparse).collect();
            let columns: Vec<&Column> = owned.iter().collect();
            let coefficients = solve(&columns, &target, &weights);
            let slopes = products(&columns, &residuals(&columns, &coefficients, &target), &weights);
            for (coefficient, slope) in coefficients.iter().zip(slopes) {
                prop_assert!(*coefficient >= 0.0 && slope < 0.01 && (*coefficient == 0.0 || slope > -0.01));
            }
        }
    }
}
