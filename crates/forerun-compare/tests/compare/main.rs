//! The comparison, its report and the peer models. They share one binary, which is linked once.

mod comparison;
mod delta;
mod peers;
