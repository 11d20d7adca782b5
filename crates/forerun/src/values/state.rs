//! What a game knows about one entity at one moment.

/// The most control inputs that a state carries.
pub const MAX_INPUTS: usize = 8;
/// The most extra numbers that a state carries.
pub const MAX_EXTRAS: usize = 4;

/// Metres from the origin, on each axis.
pub(crate) const MAX_POSITION: f64 = 1e9;
/// The bound on velocities, inputs and extra numbers.
pub(crate) const MAX_VALUE: f32 = 1e5;

/// The true motion of an entity at one moment. Only the position is required.
///
/// ```
/// let car = forerun::State::at([12.0, 0.3, -40.0])
///     .with_orientation([0.0, 0.0, 0.0, 1.0])
///     .with_velocity([0.0, 0.0, -20.0])
///     .with_inputs(&[0.0, 1.0]);
/// assert!(car.validate().is_ok());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// Metres.
    pub position: [f64; 3],
    /// A quaternion `[x, y, z, w]` that rotates the body to the world.
    pub orientation: Option<[f32; 4]>,
    /// Metres a second, in the world frame. Estimated from earlier states if missing.
    pub velocity: Option<[f32; 3]>,
    /// Radians a second, in the world frame. Estimated from earlier states if missing.
    pub angular_velocity: Option<[f32; 3]>,
    inputs: Numbers<MAX_INPUTS>,
    extras: Numbers<MAX_EXTRAS>,
}

/// Why a [`State`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// The named part holds NaN or infinity.
    #[error("the {0} is not finite")]
    NotFinite(&'static str),
    /// The named part is past its limit: 1e9 for positions, 1e5 for the rest.
    #[error("the {0} is out of range")]
    OutOfRange(&'static str),
    /// The quaternion is too short to give a rotation.
    #[error("the orientation is a zero quaternion")]
    ZeroQuaternion,
    /// More than [`MAX_INPUTS`] inputs or [`MAX_EXTRAS`] extra numbers were given.
    #[error("the state has more than {limit} {what}")]
    TooMany {
        /// "inputs" or "extra numbers".
        what: &'static str,
        /// How many are allowed.
        limit: usize,
    },
}

impl State {
    /// A state with a position and nothing else.
    pub fn at(position: [f64; 3]) -> Self {
        Self { position, ..Self::default() }
    }

    /// Sets the orientation, a quaternion `[x, y, z, w]`. It need not be normalised.
    pub fn with_orientation(mut self, orientation: [f32; 4]) -> Self {
        self.orientation = Some(orientation);
        self
    }

    /// Sets the velocity.
    pub fn with_velocity(mut self, velocity: [f32; 3]) -> Self {
        self.velocity = Some(velocity);
        self
    }

    /// Sets the angular velocity.
    pub fn with_angular_velocity(mut self, angular_velocity: [f32; 3]) -> Self {
        self.angular_velocity = Some(angular_velocity);
        self
    }

    /// Sets the player's controls, in the order of the recording's `input_*` columns.
    #[inline]
    pub fn with_inputs(mut self, inputs: &[f32]) -> Self {
        self.inputs = Numbers::new(inputs);
        self
    }

    /// Sets the extra numbers that the entity's kind declares, such as an aim pitch or a scale.
    #[inline]
    pub fn with_extras(mut self, extras: &[f32]) -> Self {
        self.extras = Numbers::new(extras);
        self
    }

    /// The player's controls.
    pub fn inputs(&self) -> &[f32] {
        self.inputs.as_slice()
    }

    /// The extra numbers.
    pub fn extras(&self) -> &[f32] {
        self.extras.as_slice()
    }

    /// Checks that every number is finite and in range.
    pub fn validate(&self) -> Result<(), StateError> {
        // Nearly every state is good, and this finds so with few branches. NaN fails each comparison.
        fn is_within<const N: usize>(values: [f32; N]) -> bool {
            values.iter().fold(true, |all, value| all & (value.abs() <= MAX_VALUE))
        }
        let is_in_range = self.position.iter().all(|value| value.abs() <= MAX_POSITION)
            && self.orientation.is_none_or(is_within)
            && self.velocity.is_none_or(is_within)
            && self.angular_velocity.is_none_or(is_within)
            && is_within(self.inputs.values)
            && is_within(self.extras.values);
        if !is_in_range {
            self.check_each_part()?;
        }
        if self.orientation.is_some_and(|q| q.iter().map(|x| x * x).sum::<f32>() < 1e-8) {
            return Err(StateError::ZeroQuaternion);
        }
        self.inputs.check_count("inputs")?;
        self.extras.check_count("extra numbers")
    }

    #[cold]
    fn check_each_part(&self) -> Result<(), StateError> {
        check("position", self.position, MAX_POSITION)?;
        for (what, values) in [
            ("orientation", self.orientation.as_ref().map_or(&[][..], |q| q)),
            ("velocity", self.velocity.as_ref().map_or(&[][..], |v| v)),
            ("angular velocity", self.angular_velocity.as_ref().map_or(&[][..], |w| w)),
            ("input", self.inputs()),
            ("extra number", self.extras()),
        ] {
            check(what, values.iter().map(|&x| f64::from(x)), f64::from(MAX_VALUE))?;
        }
        Ok(())
    }
}

fn check(what: &'static str, values: impl IntoIterator<Item = f64>, limit: f64) -> Result<(), StateError> {
    values.into_iter().try_for_each(|value| match value {
        _ if !value.is_finite() => Err(StateError::NotFinite(what)),
        _ if value.abs() > limit => Err(StateError::OutOfRange(what)),
        _ => Ok(()),
    })
}

/// Up to `N` numbers, inline. `given` may be more than `N`, so that `validate` can report it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Numbers<const N: usize> {
    values: [f32; N],
    given: u8,
}

impl<const N: usize> Default for Numbers<N> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<const N: usize> Numbers<N> {
    #[inline]
    fn new(given: &[f32]) -> Self {
        let mut values = [0.0; N];
        values.iter_mut().zip(given).for_each(|(value, given)| *value = *given);
        Self { values, given: given.len().min(N + 1) as u8 }
    }

    fn as_slice(&self) -> &[f32] {
        &self.values[..usize::from(self.given).min(N)]
    }

    fn check_count(&self, what: &'static str) -> Result<(), StateError> {
        if usize::from(self.given) > N { Err(StateError::TooMany { what, limit: N }) } else { Ok(()) }
    }
}
