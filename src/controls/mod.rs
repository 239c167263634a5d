//! Controls that show training and networks in a game.

mod axis;
mod canvas;
mod curve;
mod network_drawing;
mod network_view;
mod plot_drawing;
mod training_plot;
mod watch;

use godot::prelude::*;

const BACKGROUND: Color = Color::from_rgba(0.086, 0.102, 0.137, 0.92);
const TEXT: Color = Color::from_rgb(0.85, 0.88, 0.93);
const BLUE: Color = Color::from_rgb(0.33, 0.72, 1.0);
const ORANGE: Color = Color::from_rgb(1.0, 0.62, 0.29);

/// Declares setters that have the control drawn again, for fields with `#[var(set)]`.
macro_rules! redrawing_setters {
    ($Class:ident { $($name:ident: $Type:ty),* $(,)? }) => { pastey::paste! {
        #[godot_api(secondary)]
        impl $Class {
            $(#[func]
            fn [<set_ $name>](&mut self, $name: $Type) {
                self.$name = $name;
                self.base_mut().queue_redraw();
            })*
        }

        // gdext looks a setter's name up here, and lists only those of the primary block itself.
        #[allow(non_upper_case_globals)]
        impl [<__godot_ $Class _Funcs>] {
            $(const [<set_ $name>]: &str = concat!("set_", stringify!($name));)*
        }
    }};
}
use redrawing_setters;
