use tokio::runtime::Runtime;

use crate::{Failure, target::Target};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Result<(), Failure> {
    Ok(Runtime::new()?.block_on(lab::mcp::serve(args.target.client()?))?)
}
