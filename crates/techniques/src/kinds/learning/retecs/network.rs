//! A classifier with one hidden ReLU layer, trained by Adam with the defaults of scikit-learn's `MLPClassifier`.

use priolab_model::Rng;
use rand::RngExt;

const INPUT_COUNT: usize = 6;
const HIDDEN_UNIT_COUNT: usize = 12;
const MINIBATCH_SIZE: usize = 200;
const MAX_EPOCHS: usize = 750;
/// Early stopping: the maximum number of consecutive epochs that improve the loss by less than `TOLERANCE`.
const MAX_STALLED_EPOCHS: usize = 10;
const TOLERANCE: f32 = 1e-4;

pub type NetworkInputs = [f32; INPUT_COUNT];
/// One row of hidden weights per input, then the hidden biases, the output weights, and a row that starts with the
/// output bias.
type Weights = [[f32; HIDDEN_UNIT_COUNT]; INPUT_COUNT + 3];
const HIDDEN_BIAS: usize = INPUT_COUNT;
const OUTPUT: usize = INPUT_COUNT + 1;
const OUTPUT_BIAS: usize = INPUT_COUNT + 2;

pub struct Network {
    weights: Weights,
    learning_rate: f32,
    /// Adam's first and second moment estimates, each with the power of its decay rate for bias correction.
    moments: [(Weights, f32); 2],
}

impl Network {
    pub fn new(learning_rate: f32, rng: &mut Rng) -> Self {
        let weights = std::array::from_fn(|row| {
            let bound = (6.0 / (HIDDEN_UNIT_COUNT + if row < OUTPUT { INPUT_COUNT } else { 1 }) as f32).sqrt();
            std::array::from_fn(|_| rng.random_range(-bound..bound))
        });
        Self {
            weights,
            learning_rate,
            moments: [(Weights::default(), 1.0); 2],
        }
    }

    #[inline]
    fn compute_activations(&self, inputs: &NetworkInputs) -> [f32; HIDDEN_UNIT_COUNT] {
        let mut sums = self.weights[HIDDEN_BIAS];
        for (input, weights) in inputs.iter().zip(&self.weights) {
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum += input * weight;
            }
        }
        sums.map(|sum| sum.max(0.0))
    }

    #[inline]
    pub fn predict_log_odds(&self, inputs: &NetworkInputs) -> f32 {
        let terms = self
            .compute_activations(inputs)
            .into_iter()
            .zip(self.weights[OUTPUT])
            .map(|(unit, weight)| unit * weight);
        terms.sum::<f32>() + self.weights[OUTPUT_BIAS][0]
    }

    pub fn fit(&mut self, examples: &[(NetworkInputs, bool)]) {
        let mut min_loss = f32::INFINITY;
        let mut stalled_epoch_count = 0;
        for _ in 0..MAX_EPOCHS {
            let loss = self.train_epoch(examples);
            stalled_epoch_count = if loss < min_loss - TOLERANCE {
                0
            } else {
                stalled_epoch_count + 1
            };
            min_loss = min_loss.min(loss);
            if stalled_epoch_count > MAX_STALLED_EPOCHS {
                break;
            }
        }
    }

    /// Takes one gradient step per minibatch, and returns the mean loss.
    pub fn train_epoch(&mut self, examples: &[(NetworkInputs, bool)]) -> f32 {
        let mut loss = 0.0;
        for minibatch in examples.chunks(MINIBATCH_SIZE) {
            let mut gradient = Weights::default();
            // The first session's examples are mostly identical, so runs of duplicates are evaluated once.
            for duplicates in minibatch.chunk_by(|left, right| left == right) {
                let (inputs, has_failed) = &duplicates[0];
                let duplicate_count = duplicates.len() as f32;
                let probability = 1.0 / (1.0 + libm::expf(-self.predict_log_odds(inputs)));
                loss -= duplicate_count
                    * libm::logf(if *has_failed { probability } else { 1.0 - probability }.max(f32::EPSILON));
                let activations = self.compute_activations(inputs);
                let error = (probability - f32::from(*has_failed)) * duplicate_count / minibatch.len() as f32;
                let errors: [f32; HIDDEN_UNIT_COUNT] = std::array::from_fn(|unit| {
                    if activations[unit] > 0.0 {
                        error * self.weights[OUTPUT][unit]
                    } else {
                        0.0
                    }
                });
                for (row, input) in gradient.iter_mut().zip(inputs.iter().chain([&1.0])) {
                    for (derivative, error) in row.iter_mut().zip(errors) {
                        *derivative += input * error;
                    }
                }
                for (derivative, unit) in gradient[OUTPUT].iter_mut().zip(activations) {
                    *derivative += unit * error;
                }
                gradient[OUTPUT_BIAS][0] += error;
            }
            self.apply_adam_step(&gradient);
        }
        loss / examples.len().max(1) as f32
    }

    fn apply_adam_step(&mut self, gradient: &Weights) {
        let [(means, beta1_power), (squares, beta2_power)] = &mut self.moments;
        *beta1_power = apply_decay(*beta1_power, 0.9);
        *beta2_power = apply_decay(*beta2_power, 0.999);
        let rate = self.learning_rate * (1.0 - *beta2_power).sqrt() / (1.0 - *beta1_power);
        let moments = means.as_flattened_mut().iter_mut().zip(squares.as_flattened_mut());
        let derivatives = self.weights.as_flattened_mut().iter_mut().zip(gradient.as_flattened());
        for ((weight, derivative), (mean, square)) in derivatives.zip(moments) {
            *mean = apply_decay(*mean, 0.9) + 0.1 * derivative;
            *square = apply_decay(*square, 0.999) + 0.001 * derivative * derivative;
            *weight -= rate * *mean / (square.sqrt() + 1e-8);
        }
    }
}

/// Multiplies by `factor`, flushing tiny values to zero to avoid slow subnormal arithmetic.
#[inline]
fn apply_decay(value: f32, factor: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value * factor }
}

#[cfg(test)]
mod tests {
    use priolab_model::Seed;

    use super::*;

    #[test]
    fn fits_exclusive_or() {
        let create_example =
            |[left, right]: [bool; 2]| ([left.into(), right.into(), 0.0, 0.0, 0.0, 0.0], left != right);
        let examples = [[false, false], [false, true], [true, false], [true, true]].map(create_example);
        let mut network = Network::new(0.01, &mut Seed::new(1).rng());
        network.fit(&examples);
        assert!(network.train_epoch(&examples) < 0.05);
    }
}
