//! Agents in the scene tree, and the nodes that drive them.

mod algorithms;
mod driver;
mod learning_agent;
mod policy;
mod runner;
mod space;
mod stepping;
mod trainer;

pub use policy::AgentPolicy;
