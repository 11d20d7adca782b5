//! A network as `networks.py` wrote it.

use forerun_infer::{Cell, DenseWeights, RecurrentLayerWeights, RecurrentWeights};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Network {
    pub title: String,
    steps: usize,
    /// LSTM layers, each from the input and from the hidden state. An MLP has none.
    layers: Vec<[Dense; 2]>,
    head: Vec<Dense>,
    /// Rows of inputs, and what they give in double precision.
    pub inputs: Vec<f32>,
    pub outputs: Vec<f64>,
    pub batches: Vec<usize>,
    pub forms: Vec<Form>,
}

#[derive(Deserialize)]
struct Dense {
    weights: Vec<f32>,
    biases: Vec<f32>,
}

/// One way to write the network in ONNX, for one size of batch.
#[derive(Deserialize)]
pub struct Form {
    pub rows: usize,
    pub name: String,
    pub int8: bool,
    pub file: String,
}

impl Dense {
    fn inputs(&self) -> usize {
        self.weights.len() / self.biases.len()
    }

    fn to_weights(&self) -> DenseWeights {
        let Self { weights, biases } = self;
        DenseWeights { inputs: self.inputs(), outputs: biases.len(), weights: weights.clone(), biases: biases.clone() }
    }
}

impl Network {
    pub fn input_width(&self) -> usize {
        self.steps * self.layers.first().map_or(&self.head[0], |[input, _]| input).inputs()
    }

    pub fn output_width(&self) -> usize {
        self.head[self.head.len() - 1].biases.len()
    }

    /// The multiply-adds that one row needs. The first step's state is zero, and needs none.
    pub fn products(&self) -> usize {
        let layer =
            |[input, hidden]: &[Dense; 2]| self.steps * input.weights.len() + (self.steps - 1) * hidden.weights.len();
        self.layers.iter().map(layer).chain(self.head.iter().map(|dense| dense.weights.len())).sum()
    }

    pub fn head(&self) -> Vec<DenseWeights> {
        self.head.iter().map(Dense::to_weights).collect()
    }

    /// `None` for an MLP.
    pub fn recurrent(&self) -> Option<RecurrentWeights> {
        let layer = |[input, hidden]: &[Dense; 2]| RecurrentLayerWeights {
            input: input.to_weights(),
            hidden: hidden.to_weights(),
        };
        let layers: Vec<_> = self.layers.iter().map(layer).collect();
        (!layers.is_empty()).then(|| RecurrentWeights {
            cell: Cell::Lstm,
            steps: self.steps,
            layers,
            head: self.head(),
        })
    }
}
