use std::path::PathBuf;

use server::{TokenName, Tokens};
use vocabulary::BotId;

use crate::{Failure, bot_name, data_dir};

#[derive(clap::Args)]
pub struct Args {
    /// A device token, good only for being this bot's peer. Without it, the admin token.
    #[arg(long, value_parser = bot_name)]
    bot: Option<BotId>,
    /// The token with this name, which is created if need be. Without it, the unnamed one.
    #[arg(long)]
    name: Option<TokenName>,
    #[arg(long, value_name = "DIR", default_value_os_t = data_dir::default())]
    data_dir: PathBuf,
}

pub fn run(Args { bot, name, data_dir }: Args) -> Result<(), Failure> {
    data_dir::require(&data_dir).map_err(Failure::bad_input)?;
    println!("{}", Tokens::new(&data_dir).find_or_create(bot, name)?.text());
    Ok(())
}

/// The start of an example `curl` command. It names a variable, so that no token is logged.
pub fn format_curl_command(require_token: bool) -> &'static str {
    if require_token { r#"curl -H "Authorization: Bearer $STATION_TOKEN""# } else { "curl" }
}
