//! Memory that predictors reuse, so that a warm frame allocates nothing.

use std::any::Any;
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use forerun_infer::Scratch;

use crate::values::Curve;

/// Buffers that predictors reuse, so that a warm frame allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    pub(crate) inputs: Vec<f32>,
    pub(crate) outputs: Vec<f32>,
    pub(crate) curves: Vec<Curve>,
    pub(crate) scratch: Scratch,
    /// At most one of each type.
    shared: Vec<Box<dyn SharedState>>,
}

impl Workspace {
    /// Two buffers to use as the predictor likes. They hold whatever their last user left.
    pub fn buffers(&mut self) -> (&mut Vec<f32>, &mut Vec<f32>) {
        (&mut self.inputs, &mut self.outputs)
    }

    /// State that a predictor keeps from call to call for all its entities. It starts as the default.
    pub(crate) fn shared<T: SharedState + Default>(&mut self) -> &mut T {
        self.shared_with_scratch().0
    }

    pub(crate) fn shared_with_scratch<T: SharedState + Default>(&mut self) -> (&mut T, &mut Scratch) {
        let index = self.shared.iter().position(|state| (&**state as &dyn Any).is::<T>()).unwrap_or_else(|| {
            self.shared.push(Box::new(T::default()));
            self.shared.len() - 1
        });
        let state = (&mut *self.shared[index] as &mut dyn Any).downcast_mut().expect("it was found by its type");
        (state, &mut self.scratch)
    }
}

/// The bounds keep the traits that `Workspace` promises.
pub(crate) trait SharedState: Any + Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    fn boxed_clone(&self) -> Box<dyn SharedState>;
}

impl<T: Any + Clone + Debug + Send + Sync + UnwindSafe + RefUnwindSafe> SharedState for T {
    fn boxed_clone(&self) -> Box<dyn SharedState> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn SharedState> {
    fn clone(&self) -> Self {
        (**self).boxed_clone()
    }
}
