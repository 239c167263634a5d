//! Evolution, of any model and of agents' policies.

mod population;
