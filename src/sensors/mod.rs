//! Rays and occupancy grids. Each is written once, in 3D: a 2D scene is the plane z = 0.

mod class;
mod drawing;
mod grid;
mod lanes;
mod nodes;
mod physics;
mod rays;
mod sensor;
mod server;
mod solid;
mod surroundings;
