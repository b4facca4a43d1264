//! Whether a reply that is made in pieces is as easy to understand as one made whole.

use anyhow::{Context, Result};
use engines::{Priority, Voice};
use perception::audio::to_wav;
use reqwest::Method;
use runtime::word_error::errors;
use serde_json::{Value, json};

use super::{
    Bench,
    calls::{PATIENCE, hear_out},
    model::REPLIES,
};

impl Bench<'_> {
    pub(super) async fn clarity(&self, bots_voice: &dyn Voice) -> Result<()> {
        let phone = self.call("clarity").await?;
        let (mut in_pieces, mut whole) = (Vec::new(), Vec::new());
        for reply in REPLIES {
            self.station.post("/debug/say", json!({"bot": "clarity", "text": "Go on."})).await?;
            phone.first_sound(PATIENCE).await.context("the reply did not begin")?;
            let played = hear_out(&phone).await.into_iter().flat_map(|frame| frame.samples);
            in_pieces.push(self.misheard(reply, &Vec::from_iter(played)).await?);
            let sound = bots_voice.speak(reply.into(), Priority::Speech).await?;
            whole.push(self.misheard(reply, &sound).await?);
        }
        for (how, counts) in [("as they were played", in_pieces), ("each made whole", whole)] {
            let (wrong, words) = counts.iter().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
            self.count(format!("misheard of {words} words of replies, {how}"), wrong as f64, "");
        }
        Ok(())
    }

    async fn misheard(&self, text: &str, sound: &[f32]) -> Result<(usize, usize)> {
        let client = &self.station.client;
        let request = client.request(Method::POST, "/transcribe").body(to_wav(sound));
        let heard: Value = client.send(request).await?.json().await?;
        Ok(errors(text, heard["text"].as_str().context("the answer has no text")?))
    }
}
