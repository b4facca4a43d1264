use std::path::PathBuf;

use engines::{Models, Workers, load_detector, load_recognizer};
use runtime::{
    Transcriber,
    settings::{BotSettings, Settings},
};
use server::{Server, Tokens};
use tokio::runtime::Runtime;
use vocabulary::BotId;

use crate::{Failure, data_dir, lan, stop_signal, token::format_curl_command, variables};

#[derive(clap::Args)]
pub struct Args {
    /// The HTTP port. 0 picks a free one.
    #[arg(long, default_value_t = 8078)]
    port: u16,
    /// Where the settings and the tokens are read from. A station may be using it too.
    #[arg(long, value_name = "DIR", default_value_os_t = data_dir::default())]
    data_dir: PathBuf,
    /// Listen on the network too, where callers need the token that `station token` prints.
    #[arg(long)]
    lan: bool,
    /// Require a token from callers on this machine too.
    #[arg(long)]
    require_token: bool,
}

pub fn run(Args { port, data_dir, lan, require_token }: Args) -> Result<(), Failure> {
    let settings = Settings::load(&data_dir, variables()).map_err(Failure::bad_input)?;
    let BotSettings { hearing, rules, .. } = settings.of_bot(&BotId::default());
    let models = Models::new(settings.models_dir());
    Runtime::new()?.block_on(async {
        let (listener, address) = lan::listen(port, lan).await?;
        let recognizer = load_recognizer(&models, &Workers::new()).await?;
        let transcriber =
            Transcriber { detector: load_detector(&models).await, recognizer, hearing, rules };
        let stop = stop_signal()?;
        println!("The recogniser is ready at http://{address}, for STT_URL=http://{address}/v1");
        let curl = format_curl_command(require_token);
        println!("Try: {curl} --data-binary @speech.wav {address}/transcribe");
        let server = Server::new(models, Tokens::new(&data_dir), require_token, None);
        tokio::select! {
            () = server.serve_recognizer(listener, transcriber) => Ok(()),
            () = stop => Ok(()),
        }
    })
}
