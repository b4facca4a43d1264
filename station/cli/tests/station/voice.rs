use engines::{Priority, Workers, load_recognizer};
use futures::{SinkExt, StreamExt};
use perception::audio::{PcmReader, decode, to_pcm, to_wav};
use reqwest::{Method, multipart};
use runtime::word_error::words;
use serde_json::json;
use tempfile::tempdir;
use tokio_tungstenite::{connect_async, tungstenite::Message};

use crate::process::{MockModel, Station, expect, models, spoken};

#[tokio::test]
async fn a_question_spoken_into_the_socket_is_answered_aloud() {
    let model = MockModel::start("The capital of France is Paris.").await;
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    station.configure("", json!({"LLM_URL": model.url, "CONV_ALWAYS_ADDRESSED": true})).await;
    let ends = station.request(Method::GET, "/api/observability/stream?type=turn:end");
    let mut ends = ends.send().await.unwrap();
    let url = format!("ws://{}/ws/audio/orbit", station.address);
    let (mut socket, _) = connect_async(&url).await.unwrap();
    assert!(socket.next().await.unwrap().unwrap().to_text().unwrap().contains(r#""type":"ready""#));

    // One message, so that no stall can fall inside the question. Its first byte comes alone.
    let pcm = to_pcm(&[spoken("What is the capital of France?").await, vec![0.0; 4000]].concat());
    for part in [&pcm[..1], &pcm[1..]] {
        socket.send(Message::binary(part.to_vec())).await.unwrap();
    }
    let listening = tokio::spawn(async move {
        let (mut reader, mut reply) = (PcmReader::default(), Vec::new());
        loop {
            match socket.next().await.unwrap().unwrap() {
                Message::Binary(bytes) => reply.extend(reader.read(&bytes)),
                Message::Text(text) if text.contains("replaced") => return reply,
                _ => {}
            }
        }
    });
    while !String::from_utf8_lossy(&ends.chunk().await.unwrap().unwrap()).contains("turn:end") {}
    let _newer = connect_async(&url).await.unwrap();
    let reply = listening.await.unwrap();

    assert!(model.last().await.1.to_lowercase().contains("what is the capital of france"));
    let form = multipart::Form::new().part("file", multipart::Part::bytes(to_wav(&reply)));
    let request = station.request(Method::POST, "/v1/audio/transcriptions").multipart(form);
    let heard = expect(200, request).await["text"].as_str().unwrap().to_lowercase();
    assert!(heard.contains("capital of france is paris"), "{heard}");
}

#[tokio::test]
async fn a_recording_is_judged_and_its_clip_is_kept_even_if_dropped() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    let wav = to_wav(&spoken("What is twelve times seven?").await);
    let feed = async |query: &str| {
        let path = format!("/api/perception/debug/audio?{query}");
        expect(200, station.request(Method::POST, &path).body(wav.clone())).await["utterances"][0]
            .take()
    };
    let dropped = feed("bot=other").await;
    assert_eq!(dropped["verdict"], "skip:not-addressed");
    let clip = format!("/api/perception/utterance-audio/other/{}", dropped["startedAt"]);
    let clip = station.request(Method::GET, &clip).send().await.unwrap().bytes().await.unwrap();
    assert!(decode(clip.into()).unwrap().len() > 16_000);
    assert_eq!(feed("tap=true&wait=true").await["turn"]["heard"], "That is 84.");
}

#[tokio::test]
async fn an_earlier_transcript_changes_no_word_whether_it_is_right_or_wrong() {
    let text = "What is the weather like in the capital of France?";
    let recognizer = load_recognizer(&models(), &Workers::new()).await.unwrap();
    let sound = spoken(text).await;
    for earlier in [text, "What is the leather like in the cap", "What ☃ the the the", ""] {
        let heard = recognizer.recognize(sound.clone(), earlier.into(), Priority::Transcript);
        assert_eq!(words(&heard.await.unwrap().text), words(text), "{earlier}");
    }
}

#[tokio::test]
async fn symbols_are_heard_as_words() {
    let recognizer = load_recognizer(&models(), &Workers::new()).await.unwrap();
    for (text, expected) in [
        ("Please add ¾ of the milk.", "quarters"),
        ("You should take 50 µg every day.", "micrograms"),
        ("The number must be ≥ 5 today.", "greater than or equal"),
        ("The ticket costs ₹500 today.", "rupees"),
        ("The answer is 2^10 exactly.", "power of"),
        ("We walk at 5 km/h on the road.", "per hour"),
    ] {
        let heard = recognizer.recognize(spoken(text).await, String::new(), Priority::Transcript);
        let heard = heard.await.unwrap().text.to_lowercase();
        assert!(heard.contains(expected), "{text}: {heard}");
    }
}
