//! A real request to each engine that a bot uses, with no second to hide a failure.

use std::{sync::Arc, time::Instant};

use engines::{
    Chat, EngineError, Models, PiperVoice, Priority, Recognizer, RemoteChat, RemoteVoice, Service,
    SmallTalk, Voice, Workers, load_recognizer, load_silero, load_voice,
};
use perception::audio::to_wav;
use runtime::{
    model::{greeting, probe},
    settings::{BotSettings, Settings},
};
use vocabulary::{Attachment, BotId, ChatRequest, Message, millis_of, samples_in};

use super::{Finding, Report};

const PHRASE: &str = "Good morning, how are you today?";
const KEY_WORD: &str = "morning";

/// The built-in engines, as far as they could be loaded.
struct Bench {
    models: Models,
    workers: Workers,
    recognizer: Option<Arc<dyn Recognizer>>,
    /// [`PHRASE`], in the built-in voice.
    spoken: Option<Vec<f32>>,
}

pub async fn check(settings: &Settings, report: &mut Report) {
    let bench = Bench::load(Models::new(settings.models_dir()).read_only(), report).await;
    let mut tried = Vec::new();
    let mut bots = Vec::from_iter(settings.bots());
    bots.sort_by_key(|bot| *bot != BotId::default());
    for bot in bots {
        let settings = settings.of_bot(&bot);
        for service in Service::ALL {
            let choice = (service, settings.provider(service), variant(&settings, service));
            if !tried.contains(&choice) {
                let check = format!("{} ({bot})", service.noun());
                if let Some(finding) = bench.try_out(&check, service, &settings).await {
                    report.add(finding);
                }
                tried.push(choice);
            }
        }
    }
}

/// What, besides the server, sets one bot's engine apart from another's.
fn variant(BotSettings { llm, stt, tts, .. }: &BotSettings, service: Service) -> Option<String> {
    match service {
        Service::Llm => llm.embedded().filter(|_| llm.url.is_empty()).map(String::from),
        Service::LlmFallback => llm.embedded().filter(|_| !llm.url.is_empty()).map(String::from),
        Service::Stt => Some(stt.language.clone()),
        Service::Tts => Some(tts.voice.clone()),
        Service::Enricher => None,
    }
}

impl Bench {
    async fn load(models: Models, report: &mut Report) -> Self {
        let workers = Workers::new();
        report.add(match load_silero(&models).await {
            Ok(_) => Finding::pass("voice detector", "Silero loads"),
            Err(error) => {
                let Finding { detail, remedy, .. } = trouble("", error);
                let detail =
                    format!("earshot stands in, which takes more noises for speech: {detail}");
                Finding::warn("voice detector", detail, remedy.unwrap_or_default())
            }
        });
        let recognizer = load_recognizer(&models, &workers).await;
        let recognizer = loaded("built-in recogniser", recognizer, report);
        let spoken = async {
            let voice = load_voice(&models, &workers, PiperVoice::default()).await?;
            voice.speak(PHRASE.into(), Priority::Speech).await
        };
        let spoken = loaded("built-in voice", spoken.await, report);
        Self { models, workers, recognizer, spoken }
    }

    /// `None` if the bot has no such engine, or it is a built-in one that has been reported on.
    async fn try_out(&self, check: &str, service: Service, bot: &BotSettings) -> Option<Finding> {
        let provider = bot.provider(service);
        let outcome = match (service, provider) {
            (Service::Stt, Some(provider)) => {
                let recognizer = bot.stt.recognizer(provider);
                self.hear(check, &recognizer, bot.stt.may_be_english()).await
            }
            (Service::Stt, None) if !bot.stt.may_be_english() => {
                Ok(Finding::warn(check, "the built-in one knows only English", "set STT_URL"))
            }
            (Service::Stt, None) => {
                self.spoken.as_ref()?;
                self.hear(check, self.recognizer.as_deref()?, true).await
            }
            (Service::Tts, Some(provider)) => {
                speak(check, &RemoteVoice { provider, name: bot.tts.voice.clone() }).await
            }
            (Service::Tts, None) => {
                let voice = bot.tts.piper().filter(|voice| *voice != PiperVoice::default())?;
                async {
                    speak(check, &*load_voice(&self.models, &self.workers, voice).await?).await
                }
                .await
            }
            (Service::Enricher, provider) => {
                let messages = vec![Message::User { text: "What is said here?".into() }];
                let attachments = vec![Attachment::Wav(to_wav(&self.sample()).into())];
                let request = ChatRequest { messages, attachments, ..ChatRequest::default() };
                Ok(ask(check, &RemoteChat(provider?), request).await)
            }
            (_, Some(provider)) => Ok(ask(check, &RemoteChat(provider), greeting(bot)).await),
            (_, None) => match variant(bot, service) {
                Some(name) => match SmallTalk::load(&self.models, &self.workers, &name).await {
                    Ok(model) => Ok(ask(check, &model, greeting(bot)).await),
                    Err(error) => Err(error),
                },
                None if service == Service::Llm => {
                    Ok(Finding::pass(check, "LLM_MODEL is none, so only commands are answered"))
                }
                None => return None,
            },
        };
        Some(outcome.unwrap_or_else(|error| trouble(check, error)))
    }

    /// Silence, if there is no voice to say the phrase.
    fn sample(&self) -> Vec<f32> {
        self.spoken.clone().unwrap_or_else(|| vec![0.0; samples_in(1000)])
    }

    async fn hear(
        &self,
        check: &str,
        recognizer: &dyn Recognizer,
        in_english: bool,
    ) -> Result<Finding, EngineError> {
        let began = Instant::now();
        let text =
            recognizer.recognize(self.sample(), String::new(), Priority::Transcript).await?.text;
        let detail = format!("it heard {text:?} in {} ms", began.elapsed().as_millis());
        let misheard =
            in_english && self.spoken.is_some() && !text.to_lowercase().contains(KEY_WORD);
        Ok(match misheard {
            true => {
                let remedy = "check STT_MODEL, and set STT_LANGUAGE if it is not for English";
                Finding::fail(check, format!("{detail}, and {PHRASE:?} was said"), remedy)
            }
            false => Finding::pass(check, detail),
        })
    }
}

async fn speak(check: &str, voice: &dyn Voice) -> Result<Finding, EngineError> {
    let began = Instant::now();
    let length = millis_of(voice.speak(PHRASE.into(), Priority::Speech).await?.len());
    let took = began.elapsed().as_millis();
    Ok(match length {
        0 => Finding::fail(check, "it gave only silence", "check TTS_MODEL and TTS_VOICE"),
        _ => Finding::pass(check, format!("it made {length} ms of speech in {took} ms")),
    })
}

async fn ask(check: &str, chat: &dyn Chat, request: ChatRequest) -> Finding {
    match probe(chat, request).await {
        Ok(answer) if answer.reply.trim().is_empty() => {
            Finding::warn(check, "it answered with no words", "try a larger chat model")
        }
        Ok(answer) => {
            let opening = String::from_iter(answer.reply.trim().chars().take(60));
            Finding::pass(check, format!("it began {opening:?} after {} ms", answer.first_token_ms))
        }
        Err(error) => Finding::explained(check, error, "look at the server's log"),
    }
}

fn loaded<T>(check: &str, outcome: Result<T, EngineError>, report: &mut Report) -> Option<T> {
    let (finding, engine) = match outcome {
        Ok(engine) => (Finding::pass(check, "it loads and runs"), Some(engine)),
        Err(error) => (trouble(check, error), None),
    };
    report.add(finding);
    engine
}

fn trouble(check: &str, error: EngineError) -> Finding {
    match error {
        EngineError::Absent(_) => {
            Finding::warn(check, error, "run `station models`, or start the station while online")
        }
        _ => Finding::explained(check, error, "check the setting that names it, and its files"),
    }
}
