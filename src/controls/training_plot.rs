//! The `TrainingPlot` class.

use godot::classes::notify::ControlNotification;
use godot::classes::{Control, IControl, InputEvent, InputEventMouseMotion};
use godot::prelude::*;
use noggin_core::{Result, ensure};

use super::canvas::Canvas;
use super::curve::Curve;
use super::plot_drawing::Plot;
use super::watch::Watch;
use super::{BACKGROUND, BLUE, ORANGE, TEXT, redrawing_setters};
use crate::agents::PolicyTrainer;
use crate::report::attempt;

const MAX_CURVES: usize = 16;
const PALETTE: [Color; 6] = [
    BLUE,
    ORANGE,
    Color::from_rgb(0.44, 0.86, 0.56),
    Color::from_rgb(0.96, 0.47, 0.66),
    Color::from_rgb(0.7, 0.58, 1.0),
    Color::from_rgb(0.95, 0.85, 0.38),
];

/// Draws learning curves in a game, from a trainer or from your own numbers.
///
/// It holds up to 16 curves of any length. In a curve of more than 512 points, neighbouring points
/// are averaged, and a band shows the lowest and highest values. The legend gives the latest
/// values, or those under the mouse. Text is in the theme's default font.
///
/// ```gdscript
/// var plot := TrainingPlot.new()
/// plot.size = Vector2(480, 240)
/// add_child(plot)
/// var model := Sequential.mlp([2, 16, 1])
/// var trainer := ModelTrainer.create(model, MSELoss.new(), Adam.create(model.parameters(), 0.01))
/// plot.watch(trainer)
/// var x := Tensor.rand([256, 2])
/// trainer.fit(x, x.sum(1, true))
/// ```
#[derive(GodotClass)]
#[class(tool, init, base = Control)]
pub struct TrainingPlot {
    /// The [PolicyTrainer] that it follows. Setting it is the same as [method watch].
    #[export]
    #[var(get, set)]
    trainer: PhantomVar<Option<Gd<PolicyTrainer>>>,
    /// The names of the trainer's metrics to draw. If this is empty, the plot draws `mean_return`
    /// for a [PolicyTrainer], and `loss` and `validation_loss` for a [ModelTrainer].
    #[export]
    metrics: PackedStringArray,
    /// The heading.
    #[export]
    #[var(set)]
    title: GString,
    /// The label of the horizontal axis. If this is empty, the label names the watched trainer's
    /// steps or epochs.
    #[export]
    #[var(set)]
    x_label: GString,
    /// Whether the vertical axis is logarithmic, which suits losses. Values of 0 or less then lie
    /// on its lower edge.
    #[export]
    #[var(set)]
    log_scale: bool,
    /// The curves' colours, in the order in which they first got a value.
    #[export]
    #[var(set)]
    #[init(val = PALETTE.into())]
    colors: PackedColorArray,
    /// The panel's colour, which may be transparent.
    #[export]
    #[var(set)]
    #[init(val = BACKGROUND)]
    background_color: Color,
    /// The colour of the text and, fainter, of the grid.
    #[export]
    #[var(set)]
    #[init(val = TEXT)]
    text_color: Color,

    curves: Vec<Curve>,
    watch: Option<Watch>,
    /// Counted here, so that a second `fit` continues the curves.
    epochs: f64,
    pointer: Option<real>,
    awaits_redraw: bool,
    base: Base<Control>,
}

redrawing_setters!(TrainingPlot {
    title: GString,
    x_label: GString,
    log_scale: bool,
    colors: PackedColorArray,
    background_color: Color,
    text_color: Color,
});

#[godot_api]
impl IControl for TrainingPlot {
    // Unlike `_draw`, a script that extends the class cannot replace this, and draws on top.
    fn on_notification(&mut self, what: ControlNotification) {
        match what {
            ControlNotification::DRAW => self.paint(),
            ControlNotification::MOUSE_EXIT => self.point_at(None),
            _ => {}
        }
    }

    fn gui_input(&mut self, event: Gd<InputEvent>) {
        if let Ok(motion) = event.try_cast::<InputEventMouseMotion>() {
            self.point_at(Some(motion.get_position().x));
        }
    }

    fn get_minimum_size(&self) -> Vector2 {
        Vector2::new(160.0, 96.0)
    }
}

#[godot_api]
impl TrainingPlot {
    /// Draws the [member metrics] of a [PolicyTrainer] or a [ModelTrainer] from now on. It stops
    /// watching any earlier trainer; pass `null` to do only that. The curves so far stay, and the
    /// plot does not keep the trainer alive.
    #[func]
    fn watch(&mut self, trainer: Variant) {
        let id = self.base().instance_id();
        let on_metrics = move |metrics: &VarDictionary| {
            if let Ok(mut plot) = Gd::<Self>::try_from_instance_id(id) {
                attempt("TrainingPlot.metrics", || plot.bind_mut().add_metrics(metrics));
            }
        };
        attempt("TrainingPlot.watch", || {
            self.watch =
                (!trainer.is_nil()).then(|| Watch::new(&trainer, on_metrics)).transpose()?;
            Ok(())
        });
    }

    /// Adds a value to the curve of that name, 1 to the right of its last point.
    #[func]
    fn add_value(&mut self, curve: GString, y: f64) {
        let name = curve.to_string();
        let last = self.curve(&name).and_then(|curve| curve.latest).map_or(0.0, |(x, _)| x);
        attempt("TrainingPlot.add_value", || self.add(&name, last + 1.0, y));
    }

    /// Adds a point to the curve of that name. A point with NaN or infinity is skipped. If `x` is
    /// less than that of the curve's last point, the points from `x` onwards are removed first.
    #[func]
    fn add_point(&mut self, curve: GString, x: f64, y: f64) {
        attempt("TrainingPlot.add_point", || self.add(&curve.to_string(), x, y));
    }

    /// Removes all curves. A watched trainer stays watched.
    #[func]
    fn clear(&mut self) {
        (self.curves, self.epochs) = (Vec::new(), 0.0);
        self.redraw();
    }

    /// Returns the curves' names, in the order in which they first got a value.
    #[func]
    fn get_curve_names(&self) -> PackedStringArray {
        self.curves.iter().map(|curve| GString::from(&curve.name)).collect()
    }

    /// Returns a curve's points as they are drawn: at most 512, and none if there is no such curve.
    #[func]
    fn get_points(&self, curve: GString) -> PackedVector2Array {
        let points = self.curve(&curve.to_string()).into_iter().flat_map(|curve| &curve.points);
        points.map(|point| Vector2::new(point.x as real, point.y as real)).collect()
    }

    #[func]
    fn get_trainer(&self) -> Option<Gd<PolicyTrainer>> {
        Gd::try_from_instance_id(self.watch.as_ref()?.trainer).ok()
    }

    #[func]
    fn set_trainer(&mut self, trainer: Option<Gd<PolicyTrainer>>) {
        self.watch(trainer.to_variant());
    }
}

impl TrainingPlot {
    fn curve(&self, name: &str) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.name == name)
    }

    fn add(&mut self, name: &str, x: f64, y: f64) -> Result<()> {
        if !((x as f32).is_finite() && (y as f32).is_finite()) {
            return Ok(());
        }
        let count = self.curves.len();
        let index = self.curves.iter().position(|curve| curve.name == name).unwrap_or(count);
        ensure!(
            index < MAX_CURVES,
            "{name:?} would be one more than the {MAX_CURVES} curves that a plot holds; call clear()"
        );
        self.curves.extend((index == count).then(|| Curve::new(name)));
        self.curves[index].add(x, y);
        self.redraw();
        Ok(())
    }

    fn add_metrics(&mut self, metrics: &VarDictionary) -> Result<()> {
        let number = |name: &str| metrics.get(name)?.try_to_relaxed::<f64>().ok();
        let names: Vec<String> = match &self.watch {
            Some(watch) if self.metrics.is_empty() => {
                watch.usual.iter().map(|name| (*name).into()).collect()
            }
            _ => self.metrics.as_slice().iter().map(GString::to_string).collect(),
        };
        self.epochs += 1.0;
        let x = number("steps").unwrap_or(self.epochs);
        names.iter().try_for_each(|name| number(name).map_or(Ok(()), |y| self.add(name, x, y)))
    }

    /// From any thread.
    fn redraw(&mut self) {
        if godot::init::is_main_thread() {
            self.base_mut().queue_redraw();
        } else if !std::mem::replace(&mut self.awaits_redraw, true) {
            self.base_mut().call_deferred("queue_redraw", &[]);
        }
    }

    fn point_at(&mut self, pointer: Option<real>) {
        self.pointer = pointer;
        self.redraw();
    }

    fn paint(&mut self) {
        self.awaits_redraw = false;
        let (mut canvas, room) = Canvas::begin(self.to_gd().upcast(), self.background_color);
        let x_label = match &self.watch {
            Some(watch) if self.x_label.is_empty() => watch.unit.into(),
            _ => self.x_label.to_string(),
        };
        let plot = Plot {
            curves: &self.curves,
            colors: self.colors.as_slice(),
            title: self.title.to_string(),
            x_label,
            log_scale: self.log_scale,
            ink: self.text_color,
            pointer: self.pointer,
        };
        plot.draw(&mut canvas, room);
    }
}
