use std::{collections::HashMap, fs, path::Path};

use perception::audio::resample;
use rten::{Model, NodeId, Value, ValueOrView};
use rten_tensor::{NdTensor, Tensor, prelude::*};
use serde::Deserialize;

use super::ending::Ending;
use crate::{EngineError, Job, error::AnyError};

const PAD: i32 = 0;
const START: i32 = 1;
const END: i32 = 2;

/// Values inside the graph of a single-speaker Piper voice.
const DURATIONS: &str = "/Ceil_output_0";
const PLAN: &str = "/Mul_7_output_0";

/// The voice draws out its last word as if a pause were coming. So an open piece is planned with
/// this word after it, which is left out of the audio.
const CARRY_ON: &str = " tˈuː";

/// The vocoder takes 25 MB for each 100 frames, and cannot be interrupted, so it is run on this
/// many at a time. That is about a second and a half.
const CHUNK: usize = 128;
/// How many frames on each side bear on a frame's sound. With fewer, the chunks' seams click.
const REACH: usize = 14;

type Inputs = Vec<(NodeId, ValueOrView<'static>)>;

/// A Piper voice's network: IPA in, samples out.
pub struct Network {
    model: Model,
    config: Config,
}

#[derive(Deserialize)]
struct Config {
    audio: Audio,
    espeak: Pronunciation,
    inference: Scales,
    phoneme_id_map: HashMap<String, Vec<i32>>,
    phoneme_type: Option<String>,
}

#[derive(Deserialize)]
struct Audio {
    sample_rate: u32,
}

#[derive(Deserialize)]
struct Pronunciation {
    voice: String,
}

#[derive(Deserialize)]
struct Scales {
    noise_scale: f32,
    length_scale: f32,
    noise_w: f32,
}

impl Network {
    pub fn load(model: &Path, config: &Path) -> Result<Self, EngineError> {
        let json = fs::read(config).map_err(EngineError::load(config))?;
        let config: Config = serde_json::from_slice(&json).map_err(EngineError::load(config))?;
        // Some published voices spell it "PhonemeType.ESPEAK".
        let by_espeak = |kind: &&String| kind.to_lowercase().ends_with("espeak");
        if let Some(kind) = config.phoneme_type.iter().find(|kind| !by_espeak(kind)) {
            return Err(EngineError::UnknownModel(format!(
                "{} has phonemes of the type {kind:?}; choose a voice that uses espeak",
                model.display()
            )));
        }
        Ok(Self { config, model: Model::load_file(model).map_err(EngineError::load(model))? })
    }

    /// The espeak voice whose phonemes it was trained on.
    pub fn language(&self) -> &str {
        &self.config.espeak.voice
    }

    pub fn is_english(&self) -> bool {
        self.language().split('-').next() == Some("en")
    }

    /// A voice whose graph cannot be split, such as one with several speakers, is run whole.
    pub fn synthesize(
        &self,
        phonemes: &str,
        ending: Ending,
        job: &Job,
    ) -> Result<Vec<f32>, AnyError> {
        let ids = Vec::from_iter([START, PAD].into_iter().chain(self.ids(phonemes)));
        let in_halves =
            self.plan(ids.clone(), ending).and_then(|plan| self.render(&plan, CHUNK, job));
        job.checkpoint()?;
        let samples = in_halves.or_else(|_| self.whole(ids))?;
        Ok(resample(&samples, self.config.audio.sample_rate))
    }

    fn ids(&self, phonemes: &str) -> impl Iterator<Item = i32> {
        let symbols = phonemes.matches(|_| true);
        let known = symbols.filter_map(|symbol| self.config.phoneme_id_map.get(symbol));
        known.flatten().flat_map(|&id| [id, PAD])
    }

    /// The quick half of the network, which gives each frame's features.
    fn plan(&self, mut ids: Vec<i32>, ending: Ending) -> Result<NdTensor<f32, 3>, AnyError> {
        let wanted = if ending == Ending::Open {
            let own = ids.len();
            ids.extend(self.ids(CARRY_ON).chain([END]));
            own
        } else {
            ids.push(END);
            ids.len()
        };
        let halfway = [self.model.node_id(DURATIONS)?, self.model.node_id(PLAN)?];
        let [durations, plan] = self.run(self.inputs(ids)?, halfway)?;
        let plan: NdTensor<f32, 3> = plan.try_into()?;
        let frames = Tensor::<f32>::try_from(durations)?.iter().take(wanted).sum::<f32>() as usize;
        Ok(plan.slice((.., .., ..frames.min(plan.size(2)))).to_tensor())
    }

    fn whole(&self, mut ids: Vec<i32>) -> Result<Vec<f32>, AnyError> {
        ids.push(END);
        let mut inputs = self.inputs(ids)?;
        inputs
            .extend(self.model.find_node("sid").map(|speaker| (speaker, Tensor::from([0]).into())));
        let [output] = self.run(inputs, [self.model.node_id("output")?])?;
        Ok(Tensor::<f32>::try_from(output)?.into_data())
    }

    fn inputs(&self, ids: Vec<i32>) -> Result<Inputs, AnyError> {
        let Scales { noise_scale, length_scale, noise_w } = self.config.inference;
        let count = ids.len();
        let node = |name| self.model.node_id(name);
        Ok(vec![
            (node("input")?, Tensor::from_data(&[1, count], ids).into()),
            (node("input_lengths")?, Tensor::from([count as i32]).into()),
            (node("scales")?, Tensor::from([noise_scale, length_scale, noise_w]).into()),
        ])
    }

    fn run<const N: usize>(
        &self,
        inputs: Inputs,
        outputs: [NodeId; N],
    ) -> Result<[Value; N], AnyError> {
        // The network draws its noise from this thread's generator. Seeded, a text always sounds
        // the same, so that what was heard once can be heard again.
        Ok(rten::thread_pool().run(|| {
            fastrand::seed(1);
            self.model.run_n(inputs, outputs, None)
        })?)
    }

    /// The slow half, the vocoder.
    fn render(
        &self,
        plan: &NdTensor<f32, 3>,
        chunk: usize,
        job: &Job,
    ) -> Result<Vec<f32>, AnyError> {
        let (input, output) = (self.model.node_id(PLAN)?, self.model.node_id("output")?);
        let (frames, mut audio) = (plan.size(2), Vec::new());
        let chunks = frames.div_ceil(chunk);
        for index in 0..chunks {
            job.checkpoint()?;
            let [start, end] = [index, index + 1].map(|index| frames * index / chunks);
            let around = start.saturating_sub(REACH)..frames.min(end + REACH);
            let features = plan.slice((.., .., around.clone())).to_tensor();
            let [sound] = self.model.run_n(vec![(input, features.into())], [output], None)?;
            let sound = Tensor::<f32>::try_from(sound)?.into_data();
            let sample_at = |frame| (frame - around.start) * sound.len() / around.len();
            audio.extend(&sound[sample_at(start)..sample_at(end)]);
        }
        Ok(audio)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Models, PiperVoice, Priority, Workers};

    #[tokio::test]
    async fn chunks_join_into_what_one_run_gives() {
        let folder = std::env::var_os("MODELS_DIR").map_or_else(Models::default_dir, Into::into);
        let (model, config) = PiperVoice::default().fetch(&Models::new(folder)).await.unwrap();
        let network = Network::load(&model, &config).unwrap();
        let ids = Vec::from_iter([START, PAD].into_iter().chain(network.ids("ɡˈʊd mˈɔːɹnɪŋ.")));
        let plan = network.plan(ids, Ending::Sentence).unwrap();
        let both = move |job: &Job| Ok([30, 1000].map(|n| network.render(&plan, n, job).unwrap()));
        let [joined, whole] = Workers::new().run(Priority::Speech, both).await.unwrap();
        assert!(whole.len() > 2 * 30 * 256 && joined.len() == whole.len());
        assert!(joined.iter().zip(whole).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}
