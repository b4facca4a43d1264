//! Forgetting, editing and superseding memories.

use super::*;

#[tokio::test]
async fn a_forgotten_fact_is_not_read_aloud_and_is_nowhere_in_the_data_directory() {
    for request in ["Forget my safe code", "Forget that my safe code is zanzibar"] {
        let data = tempdir().unwrap();
        let station = Station::start(data.path()).await;
        reply(&station, "Remember that my safe code is zanzibar").await;
        reply(&station, "What is my safe code?").await;
        reply(&station, "What is 12 times 7?").await;
        assert_eq!(reply(&station, request).await, "I have forgotten it.");
        assert_erased(data.path(), "zanzibar");
        assert_eq!(
            list_event_fields(&station, "turn:end", "reply").await,
            ["[erased]", "That is 84.", "I have forgotten it."]
        );
    }
}

#[tokio::test]
async fn only_the_forgotten_fact_goes_with_its_overheard_duplicates() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    overhear(&station, "Our dog is called Rexford. The dog is in the garden.").await;
    let memory = remember(&station, "My dog is called Rexford").await;
    overhear(&station, "The dog needs his pills at six.").await;
    play(&station, "My daughter plays the violin.").await;
    station.post("/api/perception/summarize", json!({})).await;
    let noticed = station.get("/api/perception/memories").await["memories"][0]["id"].take();
    for memory in [memory, format!("/api/perception/memories/{noticed}")] {
        expect(200, station.request(Method::DELETE, &memory)).await;
    }

    assert_erased(data.path(), "rexford");
    assert_erased(data.path(), "violin");
    let started_at = &list_event_fields(&station, "stt:final", "startedAt").await[0];
    let clip = format!("/api/perception/utterance-audio/orbit/{started_at}");
    expect(404, station.request(Method::GET, &clip)).await;
    let (garden, pills) = ("The dog is in the garden.", "The dog needs his pills at six.");
    let ring = list_texts(&station, "snapshots", "snapshots").await;
    assert_eq!(ring, [&format!("[erased] {garden}"), pills]);
    assert_eq!(list_texts(&station, "summary", "lines").await, [garden, pills]);
    assert_eq!(list_texts(&station, "memories?all=true", "memories").await, [garden]);
}

#[tokio::test]
async fn an_edit_supersedes_anew_and_its_old_words_reach_no_model() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("Okay.").await);
    let station = Station::start(data.path()).await;
    let (tom, hamster) = ("My cat is called Tom", "My hamster is called Felix");
    remember(&station, tom).await;
    reply(&station, "Remember that my cat is called Felix").await;
    let id = station.get("/api/perception/memories").await["memories"][0]["id"].take();
    let memory = format!("/api/perception/memories/{id}");
    expect(200, station.request(Method::PATCH, &memory).json(&json!({"text": hamster}))).await;
    assert_eq!(list_texts(&station, "memories", "memories").await, [hamster, tom]);

    station.configure("", json!({"LLM_URL": model.url})).await;
    reply(&station, "Who is Felix?").await;
    let messages = model.last().await.1;
    assert!(messages.contains(hamster) && !messages.contains("cat is called Felix"), "{messages}");
    expect(200, station.request(Method::DELETE, &memory)).await;
    assert_eq!(list_texts(&station, "memories?all=true", "memories").await, [tom]);
    assert_erased(data.path(), "is called felix");
}

#[tokio::test]
async fn what_the_bot_was_told_beats_what_it_overheard() {
    let (data, model) = (tempdir().unwrap(), MockModel::start("Okay.").await);
    let station = Station::start(data.path()).await;
    remember(&station, "My sister lives in Lisbon").await;
    overhear(&station, "My sister lives in London.").await;
    let question = "Where does my sister live?";
    assert_eq!(reply(&station, question).await, "You told me that your sister lives in Lisbon.");
    station.configure("", json!({"LLM_URL": model.url})).await;
    reply(&station, question).await;
    assert!(!model.last().await.1.contains("London"));
}

#[tokio::test]
async fn a_memory_of_overheard_speech_expires_with_the_events() {
    let data = tempdir().unwrap();
    let station = Station::start(data.path()).await;
    remember(&station, "The boiler is in the attic").await;
    overhear(&station, "The capital of Peru is Lima.").await;
    assert_eq!(list_texts(&station, "memories", "memories").await.len(), 2);
    station.configure("", json!({"RETAIN_EVENTS_DAYS": 0})).await;
    // Stopping applies retention.
    station.stop().await;
    let station = Station::start(data.path()).await;
    assert_eq!(list_texts(&station, "memories", "memories").await, ["The boiler is in the attic"]);
    assert_eq!(list_texts(&station, "summary", "lines").await, [""; 0]);
}
