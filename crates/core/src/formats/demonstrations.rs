//! Godot RL Agents' demonstration files: one line of JSON, `[[observations, actions], ...]`.

use serde::de::{Deserializer, Error, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Result, ensure, error};

/// There is one more observation than there are actions: the one that the last action led to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Episode {
    pub observations: Vec<Vec<f32>>,
    pub actions: Vec<Vec<f32>>,
}

/// Games put booleans among their numbers, and Godot writes NaN as `null`.
struct Number(f32);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor)
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = Number;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Number, E> {
        Ok(Number(value as f32))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Number, E> {
        Ok(Number(value as f32))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Number, E> {
        Ok(Number(value as f32))
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Number, E> {
        Ok(Number(value.into()))
    }

    fn visit_unit<E: Error>(self) -> Result<Number, E> {
        Ok(Number(f32::NAN))
    }
}

impl Serialize for Episode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.observations, &self.actions).serialize(serializer)
    }
}

impl Episode {
    fn check(&self) -> Result<()> {
        let (observations, actions) = (self.observations.len(), self.actions.len());
        ensure!(
            observations == actions + 1,
            FileCorrupt: "it has {observations} observations for {actions} actions; it needs {}",
            actions + 1
        );
        for (name, rows) in [("observation", &self.observations), ("action", &self.actions)] {
            for (step, row) in rows.iter().enumerate() {
                ensure!(
                    row.len() == rows[0].len(),
                    FileCorrupt: "{name} {step} has {} values, but the first has {}",
                    row.len(),
                    rows[0].len()
                );
                if let Some(index) = row.iter().position(|value| !value.is_finite()) {
                    return Err(
                        error!(FileCorrupt: "{name} {step} is not finite at index {index}"),
                    );
                }
            }
        }
        Ok(())
    }
}

pub fn encode<'a>(episodes: impl IntoIterator<Item = &'a Episode>) -> Vec<u8> {
    let episodes: Vec<_> = episodes.into_iter().collect();
    let mut bytes = serde_json::to_vec(&episodes).expect("numbers serialize");
    bytes.push(b'\n');
    bytes
}

pub fn decode(bytes: &[u8]) -> Result<Vec<Episode>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let parsed: Vec<[Vec<Vec<Number>>; 2]> = serde_json::from_str(&text).map_err(|cause| {
        error!(FileCorrupt: "it is not a list of episodes, each [observations, actions]: {cause}")
    })?;
    let floats = |row: Vec<Number>| row.into_iter().map(|number| number.0).collect();
    let episode = |(index, lists): (usize, [Vec<_>; 2])| {
        let [observations, actions] = lists.map(|rows| rows.into_iter().map(floats).collect());
        let episode = Episode { observations, actions };
        episode.check().map_err(|error| error.within(format_args!("episode {index}")))?;
        Ok(episode)
    };
    parsed.into_iter().enumerate().map(episode).collect()
}

#[test]
fn every_float_comes_back_exactly() {
    use rand::RngExt;
    let mut generator = crate::random::seeded(3);
    let bits = std::iter::repeat_with(|| f32::from_bits(generator.random()));
    let row: Vec<_> = bits.filter(|value| value.is_finite()).take(10_000).collect();
    let episodes = [Episode { observations: vec![row.clone(); 2], actions: vec![row] }];
    assert_eq!(decode(&encode(&episodes)).unwrap(), episodes);
}
